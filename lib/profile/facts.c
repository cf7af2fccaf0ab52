/* What a profile holds beside its trees: globals, columns, ranks, pairs and warnings. */

#include "profile/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { ROOM_FOR_THE_RUN = 20 }; /* So that ranks' warnings cannot crowd out the whole run's. */

#define APPEND(profile, array, value)                                          \
    do {                                                                       \
        __typeof__((profile)->array.items) slot = ARRAY_ADD((profile)->array); \
        if (slot)                                                              \
            *slot = (value);                                                   \
        else                                                                   \
            (profile)->failed = true;                                          \
    } while (0)

uint32_t profile_ranks_present(const struct profile *profile) {
    /* Another tool's file with a record per rank may be of only some ranks. */
    const struct profile_cell *root = !profile->native && profile->has_rank_values
                                          ? profile_ranks_of(profile, PROFILE_ROOT)
                                          : NULL;
    if (root)
        return root->ranks;

    return profile->ranks.count || !profile->complete ? profile->ranks.count : profile->size;
}

const char *profile_global_text(const struct profile *profile, const char *name) {
    const struct profile_global *global = profile_find_global(profile, name);
    return global ? global->value : "";
}

const struct profile_global *profile_find_global(const struct profile *profile, const char *name) {
    uint64_t key = hash_string(0, name);
    for (uint32_t cursor = 0, i;
         (i = map_next(&profile->global_index, key, &cursor)) != MAP_NONE;) {
        if (strcmp(profile->globals.items[i].name, name) == 0)
            return &profile->globals.items[i];
    }

    return NULL;
}

void profile_set_global(struct profile *profile, const struct profile_global *global) {
    struct profile_global copy = *global;
    copy.name = profile_string(profile, global->name);
    copy.value = profile_string(profile, global->value);

    if (global->adiak_type) {
        copy.adiak_type = profile_string(profile, global->adiak_type);
        copy.adiak_subcategory = profile_string(profile, global->adiak_subcategory);
    }

    struct profile_global *known = (struct profile_global *)profile_find_global(profile, copy.name);
    if (known) {
        *known = copy;
        return;
    }

    APPEND(profile, globals, copy);
    if (!profile->failed &&
        !map_add(&profile->global_index, hash_string(0, copy.name), profile->globals.count - 1))
        profile->failed = true;
}

void profile_set_text(struct profile *profile, const char *name, const char *value) {
    profile_set_global(profile, &(struct profile_global){.name = name, .value = value});
}

void profile_set_integer(struct profile *profile, const char *name, enum profile_type type,
                         uint64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, type == PROFILE_INT ? "%" PRId64 : "%" PRIu64, value);
    profile_set_global(profile,
                       &(struct profile_global){.name = name, .value = digits, .type = type});
}

void profile_add_column(struct profile *profile, const struct profile_column *column) {
    struct profile_column copy = *column;
    copy.name = profile_string(profile, column->name);

    for (uint32_t i = 0; i < profile->columns.count; i++) {
        if (profile->columns.items[i].name == copy.name)
            return;
    }

    copy.alias = profile_string(profile, column->alias);
    copy.unit = profile_string(profile, column->unit);
    copy.metric = profile_string(profile, column->metric);
    APPEND(profile, columns, copy);
}

void profile_add_rank(struct profile *profile, const struct profile_rank *rank) {
    struct profile_rank copy = *rank;
    copy.host = profile_string(profile, rank->host);
    APPEND(profile, ranks, copy);
}

void profile_add_position(struct profile *profile, const struct profile_position *position) {
    struct profile_position copy = *position;
    copy.state = profile_string(profile, position->state);
    if (copy.node != PROFILE_NONE)
        APPEND(profile, positions, copy);
}

void profile_add_pair(struct profile *profile, const struct profile_pair *pair) {
    APPEND(profile, pairs, *pair);
}

static struct profile_warning *find_warning(struct profile *profile, const char *own_text) {
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        if (profile->warnings.items[i].text == own_text)
            return &profile->warnings.items[i];
    }
    return NULL;
}

void profile_add_warning(struct profile *profile, const struct profile_warning *warning) {
    struct profile_warning copy = *warning;
    copy.text = profile_string(profile, copy.text);

    uint32_t limit = PROFILE_WARNING_LIMIT + (copy.ranks ? 0 : ROOM_FOR_THE_RUN);
    if (profile->warnings.count >= limit && !find_warning(profile, copy.text))
        copy = (struct profile_warning){
            .text = profile_string(profile, "further warnings were left out")};

    struct profile_warning *known = find_warning(profile, copy.text);
    if (!known) {
        APPEND(profile, warnings, copy);
    } else if (!known->ranks || !copy.ranks) {
        known->first_rank = known->ranks = 0;
    } else if (known->first_rank != copy.first_rank) {
        known->ranks += copy.ranks;
        if (known->ranks > PROFILE_RANK_LIMIT)
            known->ranks = PROFILE_RANK_LIMIT;
        if (copy.first_rank < known->first_rank)
            known->first_rank = copy.first_rank;
    }
}

void profile_describe_warning(const struct profile_warning *warning, struct text *text) {
    if (warning->ranks == 1)
        text_printf(text, "rank %" PRIu32 ": ", warning->first_rank);
    else if (warning->ranks > 1)
        text_printf(text, "rank %" PRIu32 " and %" PRIu32 " more: ", warning->first_rank,
                    warning->ranks - 1);
    text_add(text, warning->text);
}
