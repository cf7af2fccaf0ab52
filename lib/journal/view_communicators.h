/* The part of journal_view that totals MPI calls by communicator. */
#pragma once

#include "journal/view_values.h"

/* `site_rows` leads from the key of a call's node to its row of TABLE_CALLSITES. `bytes_metric`
 * gives the name of the metric that a value's bytes count for, or NULL. */
struct communicator_view {
    struct profile *profile;
    const struct journal_contents *contents;
    const struct channel_notes *notes;
    const struct destination *destinations;
    const uint64_t *ticks; /* Of each journal node. */
    const struct map *site_rows;
    const char *(*bytes_metric)(const struct channel_notes *notes, uint64_t key);
};

void view_add_communicators(const struct communicator_view *view);
