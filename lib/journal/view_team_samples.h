/* Credits samples in OpenMP's runtime to their parallel regions. The runtime tells nothing of the
 * time that it takes to hand out iterations or to make tasks. */
#pragma once

#include "journal/view_user_stacks.h"
#include "journal/view_values.h"

/* A code in a region's body, or in a call that started it. */
struct team_anchor {
    uint64_t code;
    uint32_t row; /* Of TABLE_TEAMS. */
    bool counts_for_run;
};

struct team_samples {
    struct profile *profile;
    uint32_t rank;
    ARRAY(struct team_anchor) anchors; /* The caller frees them. */
};

/* After view_place_teams. */
struct team_samples team_samples_prepare(struct profile *profile,
                                         const struct journal_contents *contents,
                                         const struct destination *destinations);
/* For a tidied stack that has a `runtime_metric`. */
void team_samples_add(const struct team_samples *samples, const struct sampled_stack *stack);
