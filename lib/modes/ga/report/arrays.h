/* Global Arrays traffic, by array and by owner. */
#pragma once

#include "summary/summary.h"

/* Totals over the ranks in view. */
struct array_use {
    uint32_t row;
    const char *name;
    profile_number operations, timed, local_bytes, remote_bytes;
    profile_number latency_ns, wait_ns; /* The first is a mean, and NaN if none was timed. */
    profile_number time_ns;             /* Estimated, if not all were timed. */
    struct array_owner {
        uint32_t first, last; /* Ranks, which large jobs group. */
        profile_number bytes;
    } busiest;
};

typedef ARRAY(struct array_use) array_uses;

static inline profile_number array_bytes(const struct array_use *use) {
    return use->local_bytes + use->remote_bytes;
}

/* `node` is a child of an array's row. */
struct array_owner array_owner_at(const struct summary *summary, uint32_t node);
/* The costliest first. False when memory runs out; free them either way. */
bool arrays_list(array_uses *uses, const struct summary *summary) MUST_CHECK;
