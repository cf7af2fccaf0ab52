/* Finds the place in the user's code that a file call comes from, through whatever libraries. */
#pragma once

#include "job/core/thread.h"
#include "journal/row_sites.h"

struct file_site {
    uint64_t key;
    uint32_t depth;
    uint64_t codes[ROW_SITE_DEPTH]; /* From the innermost frame that may be the user's. */
    const char *library;            /* That the call came through, as in names.h; or "". */
    bool in_handler;                /* Of a signal. */
};

struct unwind;

/* `floor` is the end of the wrapper's frame in both. */

/* The key of the site, if this thread has come the same way before; else 0. Preserves errno. */
uint64_t file_site_recall(const struct ranktap_thread *thread, uintptr_t floor);
/* Follows `walk`, which has begun beneath the wrapper. For spare_stack_run. */
void file_site_find(struct file_site *site, const struct ranktap_thread *thread,
                    struct unwind *walk, uintptr_t floor);
