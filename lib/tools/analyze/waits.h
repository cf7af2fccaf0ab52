/* The waiting in each call, and the passes that build on it. They return false when memory runs
 * out. */
#pragma once

#include "tools/analyze/analysis.h"
#include "tools/analyze/progress.h"

/* The first `ns` of a call went in waiting for another call, `cause`, to begin. */
struct wait {
    uint64_t ns;
    uint32_t cause;
    uint8_t kind; /* An enum wait_kind. */
};

/* Fills in one for each call, from zeros. */
void waits_find(const struct trace *trace, struct wait *waits);
/* Fills in the analysis's waits and origins. */
bool waits_blame(struct analysis *analysis, const struct wait *waits,
                 struct progress *progress) MUST_CHECK;
/* Longest first. */
int waits_compare_culprits(const void *left, const void *right);
bool waits_follow_critical_path(struct analysis *analysis, const struct wait *waits) MUST_CHECK;
