/* Walks the records of this process's journal while its threads add to it. Nothing allocates. */
#pragma once

#include "base/compiler.h"
#include "journal/format.h"

#include <stddef.h>

#define LIVE_ALL_THREADS (JOURNAL_SAMPLER_THREAD - 1)

/* The caller sets `header` and `thread`, and the rest starts as 0. */
struct live_walk {
    struct journal_header *header;
    uint32_t thread;
    uint32_t at, used, next_segment; /* Offsets. */
    uint32_t at_thread;              /* The one whose record came last. */
};

/* NULL at the end. */
static inline struct journal_record *live_next(struct live_walk *walk) {
    char *base = (char *)walk->header;

    while (walk->at >= walk->used) {
        uint32_t start = walk->next_segment ? walk->next_segment : JOURNAL_HEADER_BYTES;
        if (start >= ACQUIRE(walk->header->used_bytes))
            return NULL;

        const struct journal_segment *segment = (const void *)(base + start);
        bool is_wanted = walk->thread == LIVE_ALL_THREADS || segment->thread == walk->thread;
        walk->at_thread = segment->thread;
        walk->at = start + (uint32_t)sizeof *segment;
        walk->used = is_wanted ? start + ACQUIRE(segment->used) : 0;
        walk->next_segment = start + segment->bytes;
    }

    struct journal_record *record = (void *)(base + walk->at);
    walk->at += record->words * 8u;
    return record;
}
