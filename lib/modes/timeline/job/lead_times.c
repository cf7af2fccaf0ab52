#include "modes/timeline/job/lead_times.h"

#include "base/clock.h"
#include "job/core/coarse_clock.h"
#include "journal/contents.h"
#include "journal/live.h"

struct scan {
    const char *base;
    uint32_t channel;
    uint64_t now_ticks, run_ticks, mpi_ticks;
};

/* The race with the lead thread is meant. If the visit ends between the reads, its time may be in
 * both words, so they are read again. */
__attribute__((no_sanitize("thread"))) static uint64_t
ticks_so_far(const volatile struct journal_node *node, uint64_t now_ticks) {
    uint64_t entered = node->entered_ticks, ticks = node->ticks;
    if (node->entered_ticks != entered)
        return node->ticks;

    if (node->is_estimated && SHARED_LOAD(coarse_ticks))
        now_ticks = SHARED_LOAD(coarse_ticks);
    return entered && entered < now_ticks ? ticks + (now_ticks - entered) : ticks;
}

static void scan_record(struct scan *scan, const struct journal_record *record) {
    const struct journal_node *node = (const struct journal_node *)record;
    const struct journal_record *parent = (const void *)(scan->base + record->parent);

    if (record->type == JOURNAL_ROOT_IN_RUN && journal_root_names(node, scan->channel))
        scan->run_ticks += ticks_so_far(node, scan->now_ticks);
    else if (record->type == JOURNAL_MPI_CALL && parent->type != JOURNAL_MPI_CALL)
        scan->mpi_ticks += ticks_so_far(node, scan->now_ticks);
}

struct lead_times lead_times_read(struct journal *journal, const struct journal_channel *channel) {
    const struct journal_header *header = journal->header;
    journal_touch(journal); /* It refines the clock's rate. */

    struct scan scan = {.base = (const char *)header,
                        .channel = journal_offset(journal, channel),
                        .now_ticks = clock_ticks()};
    struct live_walk walk = {.header = journal->header, .thread = header->lead_thread};
    for (const struct journal_record *record; (record = live_next(&walk));)
        scan_record(&scan, record);

    uint64_t rate = SHARED_LOAD(header->rate);
    return (struct lead_times){clock_ticks_to_ns(scan.run_ticks, rate),
                               clock_ticks_to_ns(scan.mpi_ticks, rate)};
}
