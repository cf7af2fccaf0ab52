/* Builds TABLE_WORK_BEFORE: for each call site at which a rank may wait, the functions that the
 * rank ran on its way there. */
#pragma once

#include "journal/view_user_stacks.h"

struct work_before {
    ARRAY(struct work_sum {
        uint32_t site;        /* Its row in TABLE_CALLSITES. */
        const char *function; /* The profile's string, or NULL for the site's total. */
        uint64_t ns;
        uint64_t late_ns;
        uint64_t early_ns;
    })
    sums;
    struct map sum_of;
    uint64_t all_ns;
    bool failed;
};

/* Counts the time for the stack's innermost function of the user's own. `side` is 0, or
 * JOURNAL_CAME_LATE or _EARLY for a part of what another call adds. */
void work_before_add_stack(struct work_before *work, uint32_t site,
                           const struct sampled_stack *stack, uint64_t ns, uint64_t side);
/* Adds the larger sums to the profile, and frees them all. */
void work_before_finish(struct work_before *work, struct profile *profile, uint32_t rank);
