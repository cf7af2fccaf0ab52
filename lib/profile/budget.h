/* Which nodes and metrics a merged profile keeps, so that ranks with names of their own cannot
 * make it grow with the job.
 *
 * What more than half of the ranks have is *common* and always stays: it is at most twice an
 * average rank's share. The rest is *rare*, and competes for a budget and twice that share.
 * Inside a job, the profile's `limit_bytes` can leave it less than that. */
#pragma once

#include "profile/profile.h"

struct selection {
    bool *keeps_node, *keeps_metric; /* A kept node's parent is kept; PROFILE_OTHERS never is. */
    bool loses_nodes, loses_metrics;
    bool at_limit;  /* The profile's `limit_bytes` left less room than the budget. */
    uint32_t ranks; /* Merged so far. */
};

/* What a node counts for. */
uint64_t budget_node_bytes(const struct profile_node *node);
/* False when memory runs out; free it either way. */
bool budget_select(struct selection *selection, const struct profile *profile) MUST_CHECK;
void budget_selection_free(struct selection *selection);
