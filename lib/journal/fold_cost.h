/* An estimate of the memory that a journal's records take on their way to the output: in the
 * listing, the view and the profile. Threads and roots that share a path share its profile node,
 * so a *path* is given as a hash, and counts once. */
#pragma once

#include "journal/contents.h"

/* Start from {0} and the three flags. */
struct fold_cost {
    bool builds_output, repeats_paths; /* As in fold_limits. */
    bool shows_callers;                /* Each sampled frame becomes a node of the profile. */
    uint64_t bytes;
    uint32_t paths;
    struct map counted;
    bool failed;
};

void fold_cost_add_node(struct fold_cost *cost, const struct journal_node *node, uint32_t path);
void fold_cost_add_value(struct fold_cost *cost, uint64_t key, uint32_t keep, uint32_t path);
/* A value's peer counts at its node and at each one above. False if it has counted there before. */
bool fold_cost_add_peer(struct fold_cost *cost, uint64_t key, uint32_t path);
void fold_cost_add_frame(struct fold_cost *cost, uint64_t code, bool outermost);
/* Back to nothing. */
void fold_cost_clear(struct fold_cost *cost);
