/* Finds skew between the ranks' clocks, from effects that seem to come before their causes. */
#pragma once

#include "tools/analyze/trace.h"

struct skew {
    uint64_t messages;    /* Received before they were sent. */
    uint64_t collectives; /* Left by a member before one that it needs had joined. */
    uint64_t worst_ns;    /* Some two clocks differ by at least this. */
};

struct skew skew_find(const struct trace *trace);
