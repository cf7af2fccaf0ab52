/* Sorts the pieces of one output into the runs that left them. */
#pragma once

#include "journal/sources.h"

struct run_pieces {
    struct sources sources; /* By rank, a rank's best piece first, and any marker last. */
    uint64_t started_ns;
    uint64_t last_alive_ns; /* At the latest; UINT64_MAX while it runs. */
    uint32_t size;
};

struct run_list {
    ARRAY(struct run_pieces) all; /* The one that was alive last comes first. */
};

/* Empties `found`. */
struct run_list run_list_make(struct sources *found);
void run_list_free(struct run_list *list);
