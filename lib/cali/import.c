#include "cali/import.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

static bool learn_column(struct cali_import *import, struct cali_parser *parser, uint32_t attribute,
                         struct error *error) {
    struct cali_node *node = &parser->nodes.items[attribute];
    for (uint32_t i = 0; !node->meaning && i < import->columns.count; i++) {
        if (strcmp(import->columns.items[i].name, node->data) == 0)
            node->meaning = i + 1;
    }
    if (node->meaning)
        return true;

    if (import->columns.count >= PROFILE_METRIC_LIMIT)
        return error_set(error, "more columns than the limit of %d", PROFILE_METRIC_LIMIT);
    struct cali_column *column = ARRAY_ADD(import->columns);
    if (!column)
        return error_set(error, "out of memory");

    *column = cali_column_describe(parser, attribute);
    node->meaning = import->columns.count;
    return true;
}

static bool has_statistics(const struct cali_import *import, const struct cali_parser *parser) {
    for (uint32_t i = 0; i < parser->entries.count; i++) {
        const struct cali_column *column = cali_import_column(import, parser, i);
        /* Beside a rank's number, a sum is over that rank's records. */
        if (column->source == CALI_TIME_SOURCE &&
            (column->operation != CALI_SUM || !cali_ranks_word(import, parser)))
            return true;
    }

    return false;
}

bool cali_import_record(struct cali_import *import, struct cali_parser *parser,
                        struct profile *profile, uint32_t node, struct error *error) {
    bool is_familiar = import->layout.number == parser->layout;
    for (uint32_t i = 0; !is_familiar && i < parser->entries.count; i++) {
        uint32_t attribute = parser->entries.items[i].attribute;
        if (!parser->nodes.items[attribute].meaning &&
            !learn_column(import, parser, attribute, error))
            return false;
    }

    import->has_statistics = import->has_statistics || has_statistics(import, parser);
    if (import->has_statistics)
        return cali_statistics_add(import, parser, profile, node, error);
    return cali_ranks_add(import, parser, profile, node, error);
}

/* 0 if the file does not say. */
static uint32_t stated_size(const struct profile *profile) {
    const char *size = profile_global_text(profile, "mpi.world.size");
    unsigned long ranks = strtoul(*size ? size : profile_global_text(profile, "jobsize"), NULL, 10);
    return ranks <= PROFILE_RANK_LIMIT ? (uint32_t)ranks : 0;
}

static bool has_quantity(const struct cali_import *import, enum cali_quantity quantity) {
    for (uint32_t i = 0; i < import->columns.count; i++) {
        if (import->columns.items[i].quantity == quantity)
            return true;
    }
    return false;
}

/* Whether values without a rank are the whole job's, rather than one process's. The configs named
 * "...-profile" gather all ranks unless told not to, and a second "sum#" is a second gathering. */
static bool is_summed(const struct cali_import *import, const struct profile *profile) {
    const char *use_mpi = profile_global_text(profile, "opts:use.mpi");
    if (*use_mpi && strchr("fF0", *use_mpi))
        return false;
    if (path_has_suffix(profile_global_text(profile, "cali.channel"), "-profile"))
        return true;

    static const char *const gathered[] = {"sum#sum#sum#time.duration", "sum#scount",
                                           "sum#scale#sum#cupti.host.duration",
                                           "inclusive#scale#sum#cupti.host.duration"};
    for (uint32_t i = 0; i < import->columns.count; i++) {
        for (size_t j = 0; j < COUNT_OF(gathered); j++) {
            if (strcmp(import->columns.items[i].name, gathered[j]) == 0)
                return true;
        }
    }
    return false;
}

static void explain_lack_of_ranks(struct profile *profile, uint32_t stated, bool summed) {
    struct text text = {0};
    if (summed)
        text_printf(&text, "the file names no ranks, so its values are taken as sums over %u ranks",
                    stated);
    else
        text_printf(&text, "the file names no ranks, so it is taken as one of %u processes",
                    stated);

    profile_add_warning(profile, &(struct profile_warning){.text = text_string(&text)});
    text_free(&text);
}

bool cali_import_finish(struct cali_import *import, struct profile *profile, struct error *error) {
    uint32_t stated = stated_size(profile);
    profile->native = false;
    profile->size = stated > import->ranks_seen ? stated : import->ranks_seen;
    profile->size += !profile->size;

    if (import->has_statistics) {
        if (import->values.count && has_quantity(import, CALI_SELF_TIME))
            return error_set(error, "it mixes values of single ranks with statistics across ranks");
        cali_statistics_finish(import, profile);
        return true;
    }

    if (!has_quantity(import, CALI_SELF_TIME) && !has_quantity(import, CALI_INCLUSIVE_TIME) &&
        !has_quantity(import, CALI_GPU_TIME))
        return error_set(error, "it holds no times that ranktap knows");

    bool lacks_ranks = !import->has_ranks && stated > 1;
    bool summed = lacks_ranks && is_summed(import, profile);
    if (lacks_ranks)
        explain_lack_of_ranks(profile, stated, summed);
    if (lacks_ranks && !summed)
        profile->size = 1;
    return cali_ranks_finish(import, profile, summed, error);
}

void cali_import_free(struct cali_import *import) {
    free(import->columns.items);
    free(import->uncounted.items);
    free(import->values.items);
    free(import->stack_of_region.items);
}
