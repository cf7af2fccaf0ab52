/* The rows of parallel regions in the journal; see modes/openmp/team_rows.h. All preserve errno. */
#pragma once

#include "job/core/thread.h"

#include <stdalign.h>

enum { CACHE_LINE = 64 };

enum region_total {
    TOTAL_THREADS,
    TOTAL_ALONE,
    TOTAL_TOGETHER,
    TOTAL_PHASES,
    TOTAL_THREAD_TIME,
    TOTAL_IMBALANCE,
    TOTAL_OVERHEAD,
    TOTAL_MPI,
    TOTAL_ONE_BUSY,
    TOTAL_WITH_TASKS,
    TOTAL_LOCKS,
    TOTAL_TASKS,
    REGION_TOTALS
};

struct site;
struct team;

/* One parallel region, as one thread starts it. */
struct region {
    /* What libgomp's workers are handed. It seldom changes, so it stays in their caches. */
    alignas(CACHE_LINE) void *first_word; /* Of `data`, where task reductions are looked for. */
    void *data;
    const struct site *site;
    struct team *team;

    uint32_t epoch;
    struct journal_node *row;
    struct journal_value *totals[REGION_TOTALS];
};

/* For the mode's open. */
void regions_declare(const struct ranktap_host *host, struct ranktap_channel *channel);

/* Points `region` at the site's row under the thread's root. False if the journal has no room. */
bool region_prepare(struct region *region, struct ranktap_thread *thread,
                    const struct site *site) MUST_CHECK;
/* For the thread that started the region. Adds to the row of the barrier or the lock at `address`.
 */
void region_add_wait(const struct region *region, const void *address, enum region_total total,
                     uint64_t ticks);
void regions_note_team_size(uint32_t threads);
