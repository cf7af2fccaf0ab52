/* What modes may read of a watched process: see journal/watch_format.h, and job/mpi/watch.h for the
 * writing. A mode asks for it with the channel's `watches_calls`. Nothing here is ever freed. */
#pragma once

#include "base/array.h"
#include "journal/watch_format.h"

enum { WATCHED_SLOT_BITS = 11, WATCHED_SLOTS = 1 << WATCHED_SLOT_BITS, WATCHED_SUM_COUNT = 128 };

/* Flows or tallies in the journal. Only their thread changes this. */
struct watch_items {
    ARRAY(uint64_t *) all;
    uint32_t used; /* Those come first. */
};

struct watched_thread {
    struct watch_thread *record;
    struct watched_thread *older;
    const struct watch_items *tallies;
    /* For the observer: the record's counts and the thread's CPU time when it last looked. */
    uint64_t seen_polls, seen_clocks, seen_cpu_ns, ns_since_poll;
    uint64_t
        tolerated_work_ns; /* Lately spent as if at work, in a loop that is taken to only poll. */
    uint64_t poll_states[WATCH_PROBES], poll_state_count; /* The latest that were new. */
};

struct watched {
    /* NULL unless watching began before MPI_Init: counts that start later agree with nobody's. */
    struct watch_process *process;
    struct watched_thread *newest_thread;
    /* By the low bits of their serials. The first is NULL, as are those from `slots_used` on. */
    struct watch_communicator *communicators[WATCHED_SLOTS];
    uint32_t slots_used;
    /* The watched_share of the communicators whose records have served again, by their ids. */
    uint64_t retired_shares[WATCHED_SUM_COUNT];
};

extern INTERNAL struct watched watched;

/* Over a communicator's members these sum to 0, if all have made the same collective calls. */
uint64_t watched_share(const struct watch_communicator *communicator);
/* Any thread may say what could not be followed. */
void watched_note_loss(uint32_t lost);
