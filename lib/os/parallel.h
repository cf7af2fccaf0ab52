/* Deals numbered items out to threads, as cards are dealt. Only the command uses more than one
 * lane: inside a job, ranktap takes no CPUs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LANES_LIMIT = 16 };

typedef void lane_step(void *lane, uint32_t item);

struct parallel_work {
    uint32_t items;
    void *lanes; /* An array, with the state of each. */
    size_t lane_bytes;
    uint32_t
        lane_count; /* From 1 to LANES_LIMIT. If threads cannot be had, the last stay unused. */

    /* An item's steps. Lanes take `in_turn` one at a time, in the order of the items. That one and
     * `finish` may be NULL. */
    lane_step *begin, *in_turn, *finish;
};

/* How many lanes the CPUs that this process may use can serve. */
uint32_t parallel_lanes_available(void);
/* Returns when all items are done. The first lane is the calling thread, and has item 0. */
void parallel_run(const struct parallel_work *work);

/* Around the use of what lanes share. These do nothing while there is only one. */
void parallel_lock(void);
void parallel_unlock(void);
