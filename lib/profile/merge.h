/* profile_merge in steps, for a reader that never holds the whole of the other profile. */
#pragma once

#include "profile/profile.h"

/* Start from {.into = ...}. Each call names the same `from`, which may grow in between. */
struct merger {
    struct profile *into;
    ARRAY(uint32_t) node_of, metric_of;
};

/* Merges the node's cells, and frees them. */
void merger_take_cells(struct merger *merger, struct profile *from, uint32_t node);
/* Merges all that is left. */
void merger_finish(struct merger *merger, const struct profile *from);
void merger_free(struct merger *merger);
