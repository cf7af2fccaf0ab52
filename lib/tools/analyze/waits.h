/* Finds each call's longest wait for another rank. */
#pragma once

#include "tools/analyze/trace.h"
#include "tools/report/findings/findings.h"

enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_AT_BARRIER,
    WAIT_AT_ALL_TO_ALL,
    WAIT_LATE_BROADCAST,
    WAIT_EARLY_REDUCE,
    WAIT_EARLY_SCAN,
    WAIT_KINDS
};

extern const struct finding_kind wait_names[WAIT_KINDS];

/* The first `ns` of a call went in waiting for another call, `cause`, to begin. */
struct wait {
    uint64_t ns;
    uint32_t cause;
    uint8_t kind; /* An enum wait_kind. */
};

/* Fills in one for each call, from zeros. */
void waits_find(const struct trace *trace, struct wait *waits);
