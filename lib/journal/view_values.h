/* The part of journal_view that totals the modes' values. */
#pragma once

#include "journal/contents.h"

/* Where a journal node's values go. */
struct destination {
    uint32_t node;     /* In the profile, or PROFILE_NONE if the channel was not recording. */
    uint32_t function; /* The MPI function's row, or PROFILE_NONE. */
    bool hidden;       /* A filter hid it, and `node` is its nearest visible ancestor. */
    uint32_t site;     /* A row beneath `function`, or 0. */
};

void view_add_values(struct profile *profile, const struct journal_contents *contents,
                     const struct channel_notes *notes, const struct destination *destinations);
/* METRIC_SITE_SENT or METRIC_SITE_RECEIVED if the value of that key is bytes; else NULL. */
const char *view_bytes_metric(const struct channel_notes *notes, uint64_t key);
