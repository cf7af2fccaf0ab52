/* An estimate of the memory that a journal's records take on their way to the output. Threads and
 * roots that share a path share its profile node, so a *path* is given as a hash, and counts once.
 */
#pragma once

#include "journal/contents.h"

/* How much memory there is, and what the profile is for. */
struct fold_limits {
    uint64_t own_bytes;    /* For making this rank's profile, and for writing it if it is alone. */
    uint64_t merge_bytes;  /* For merging it with the other ranks'; 0 if it is not merged. */
    uint32_t listed_ranks; /* The ranks whose values the merge must keep one by one, or 0. */
    bool is_text; /* A text report, which is built in memory from a profile that is not compact. */
};

/* Start from {0}. */
struct fold_cost {
    bool shows_callers;    /* Each sampled frame becomes a node of the profile. */
    uint64_t copy_bytes;   /* The copy of the journal, and the view's arrays. */
    uint64_t nodes, cells; /* Of the profile. */
    uint64_t name_bytes;   /* Of those nodes. */
    uint32_t user_rows;    /* Of the nodes, those in TABLE_USER_STACKS. */
    struct map counted;
    bool failed;
};

void fold_cost_add_node(struct fold_cost *cost, const struct journal_node *node, uint32_t path);
void fold_cost_add_value(struct fold_cost *cost, uint64_t key, uint32_t keep, uint32_t path);
void fold_cost_add_frame(struct fold_cost *cost, uint64_t code, bool outermost);
void fold_cost_add_work_before(struct fold_cost *cost);
/* Back to nothing. */
void fold_cost_clear(struct fold_cost *cost);

/* The part of its limit that the costliest step would take. Up to 1, the profile fits. */
double fold_cost_share(const struct fold_cost *cost, const struct fold_limits *limits);
