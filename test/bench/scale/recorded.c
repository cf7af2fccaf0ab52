#include "recorded.h"

#include "cali/cali.h"
#include "job.h"
#include "measure.h"
#include "modes/groups/communicator_table.h"
#include "profile/stacks.h"

#include <math.h>

struct profile *recorded_read(char *const *paths, size_t count) {
    struct profile *whole = NULL;
    for (size_t i = 0; i < count; i++) {
        struct error error;
        struct profile *part = cali_read_file(paths[i], &error);
        require(part, error.text);

        if (whole) {
            profile_merge(whole, part);
            profile_free(part);
        } else {
            whole = part;
        }
    }

    require(whole && whole->has_rank_values && whole->ranks.count > 1,
            "the profile must have the values of several ranks");
    profile_finish(whole);
    return whole;
}

/* What is known of a recorded node, and of those beneath it. */
struct origin {
    bool on_first_rank, on_other_ranks, is_sampled;
    uint32_t copy;
};

static struct origin *find_origins(const struct profile *recorded) {
    struct origin *origins = calloc(recorded->nodes.count, sizeof *origins);
    require(origins, "out of memory");

    for (uint32_t i = recorded->nodes.count; i-- > PROFILE_TABLES + 1;) {
        const struct profile_node *node = &recorded->nodes.items[i];
        for (uint32_t j = 0; j < node->cells.count; j++) {
            const struct profile_cell *cell = &node->cells.items[j];
            bool has_first = !isnan(profile_cell_value(cell, 0));
            origins[i].on_first_rank |= has_first;
            origins[i].on_other_ranks |= cell->ranks > has_first;
            origins[i].is_sampled |=
                has_prefix(recorded->metrics.items[cell->metric].name, METRIC_SAMPLED);
        }

        origins[node->parent].on_first_rank |= origins[i].on_first_rank;
        origins[node->parent].on_other_ranks |= origins[i].on_other_ranks;
    }

    origins[PROFILE_ROOT].on_first_rank = true;
    origins[PROFILE_TABLES].copy = PROFILE_TABLES;
    return origins;
}

/* A communicator of all ranks grows with the job. The others become one for each host. */
static void name_communicator(struct text *name, const char *row, uint32_t recorded_size,
                              uint32_t size) {
    char *rest;
    unsigned long long key = strtoull(row, &rest, 16);
    bool has_all = strtoul(rest, &rest, 10) == recorded_size;

    if (has_all)
        text_printf(name, "%llx\t%u%s", key, size, rest);
    else
        text_printf(name, "0\t%d%s", RANKS_ON_A_HOST, rest);
}

static void copy_nodes(struct profile *into, const struct profile *recorded,
                       struct origin *origins) {
    uint32_t communicators = profile_find_table(recorded, TABLE_COMMUNICATORS);
    struct text name = {0};

    for (uint32_t i = PROFILE_TABLES + 1; i < recorded->nodes.count; i++) {
        const struct profile_node *node = &recorded->nodes.items[i];
        struct origin *origin = &origins[i];
        if (!origin->on_first_rank)
            continue;

        text_truncate(&name, 0);
        if (node->parent == communicators)
            name_communicator(&name, node->name, recorded->size, into->size);
        else
            text_add(&name, node->name);
        if (origin->is_sampled && !origin->on_other_ranks && node->depth > 1)
            text_add(&name, OWN);

        origin->copy =
            profile_node(into, origins[node->parent].copy, node->attribute, text_string(&name));
    }

    text_free(&name);
}

static void copy_values(struct profile *into, const struct profile *recorded,
                        const struct origin *origins) {
    for (uint32_t i = 0; i < recorded->metrics.count; i++)
        profile_metric(into, recorded->metrics.items[i].name, recorded->metrics.items[i].unit);

    for (uint32_t i = 0; i < recorded->nodes.count; i++) {
        const struct profile_node *node = &recorded->nodes.items[i];
        for (uint32_t j = 0; origins[i].on_first_rank && j < node->cells.count; j++) {
            const struct profile_cell *cell = &node->cells.items[j];
            if (!profile_find_cell(into, origins[i].copy, cell->metric))
                profile_add_value(into, origins[i].copy, cell->metric, 0,
                                  profile_cell_value(cell, 0));
        }
    }
}

static void copy_facts(struct profile *into, const struct profile *recorded) {
    struct profile_rank first = recorded->ranks.items[0];
    first.host = "nid000000";
    profile_add_rank(into, &first);

    for (uint32_t i = 0; i < recorded->columns.count; i++)
        profile_add_column(into, &recorded->columns.items[i]);
    for (uint32_t i = 0; i < recorded->globals.count; i++)
        profile_set_global(into, &recorded->globals.items[i]);

    for (uint32_t i = 0; i < recorded->rank_facts.count; i++) {
        const struct profile_rank_fact *fact = &recorded->rank_facts.items[i];
        if (fact->rank == 0)
            profile_set_rank_fact(into, 0, fact->name, fact->value);
    }
}

void recorded_copy_first_rank(struct profile *into, const struct profile *recorded) {
    struct origin *origins = find_origins(recorded);
    copy_nodes(into, recorded, origins);
    copy_values(into, recorded, origins);
    copy_facts(into, recorded);
    free(origins);
}
