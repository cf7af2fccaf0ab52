/* Ranks that have the same thing to be said of them, smallest group first. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/text.h"
#include "table/rank_set.h"

struct rank_group {
    const char *text;
    uint32_t example;      /* The caller's number of the first thing that had this text. */
    struct rank_set ranks; /* Once the groups are finished. */
    uint64_t shortest_ns, longest_ns;
};

struct grouped_rank {
    uint32_t group, rank;
};

/* Start from {0}. */
struct rank_groups {
    ARRAY(struct rank_group) all;
    ARRAY(struct grouped_rank) members;
    struct map index;
    struct arena strings;
    bool failed;
};

/* The number of the group with this text, which is added if need be; or MAP_NONE. */
uint32_t rank_groups_find(struct rank_groups *groups, const char *text, uint32_t example);
/* In any order. Accepts MAP_NONE. `ns` is how long it has been so, or 0. */
void rank_groups_add(struct rank_groups *groups, uint32_t group, uint32_t rank, uint64_t ns);
/* Sorts them, after which their numbers have changed. */
void rank_groups_finish(struct rank_groups *groups);
/* Fills the empty `ranks` with those of the first `count` groups. */
void rank_groups_join(const struct rank_groups *groups, uint32_t count, struct rank_set *ranks);
void rank_groups_free(struct rank_groups *groups);

/* Adds "Ranks 0-3: TEXT, for 2.5 s". */
void rank_group_add_line(struct text *text, const struct rank_group *group);
/* Adds a line that counts the groups after the first `shown`, if there are any. */
void rank_groups_add_rest(struct text *text, const struct rank_groups *groups, uint32_t shown);
