/* The timeline mode: a rank's peak memory and CPU use, and its run in bins.
 *
 * It has no hook on the hot path. Each tick reads totals that are kept anyway, and rewrites one
 * note of the journal. The runtime's lock is held throughout. */
#include "base/clock.h"
#include "base/extremes.h"
#include "job/core/job_mode.h"
#include "job/core/thread.h"
#include "journal/live_note.h"
#include "modes/timeline/bins.h"
#include "modes/timeline/job/lead_times.h"
#include "os/proc.h"
#include "os/tasks.h"
#include "os/ticker.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    NOTE_BYTES = (2 * TIMELINE_BINS + 10) * 48,
    NOTE_BYTES_PER_PART = TIMELINE_BINS * (48 + TIMELINE_PART_KEY_BYTES),
    NOTE_AGE_NS = 400000000,
    LONGEST_HOLD_UP_NS = 50000000,
    TIME_PER_TICK_TIME = 200, /* A large tree is read less often, so that it costs 0.5% at most. */
};

/* Totals that only rise. */
struct reading {
    uint64_t wall_ns, cpu_ns, queued_ns, kernel_ns, faults;
    struct lead_times lead;
};

/* What another mode tells apart of the work. Its bins are as wide as the timeline's. */
struct part {
    const struct time_part *source;
    uint64_t binned_ns; /* How much of its total has been put in bins, or came before the run. */
    struct bins bins;
};

struct timeline {
    const struct ranktap_channel *channel;
    struct live_note note;
    struct proc_file *status, *schedule; /* NULL if they cannot be read. */
    bool run_began, run_ended;
    struct reading first, latest;
    uint64_t peak_bytes;
    uint64_t written_ns; /* The `wall_ns` of the reading that the note has. */
    struct bins bins;
    struct part parts[TIMELINE_PARTS];
    uint32_t part_count;
};

static uint64_t cpu_ns_of(clockid_t clock) {
    struct timespec used = {0};
    clock_gettime(clock, &used);
    return (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
}

static uint64_t ns_of(struct timeval time) {
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

/* If the program has closed the file, the helper thread does not open it again: for a moment, it
 * would take a descriptor that the program may be counting on. */
static bool read_file(struct proc_file *file) {
    return file && (kept_file_is_open(&file->kept) || !ticker_has_id(thread_id())) &&
           proc_read(file);
}

static bool read_queueing(struct proc_file *schedule, uint64_t *queued_ns) {
    uint64_t ran_ns;
    return read_file(schedule) && proc_schedule(schedule, &ran_ns, queued_ns);
}

static void open_schedule(struct timeline *timeline) {
    char path[64];
    uint64_t queued_ns;
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", thread_lead ? thread_lead->id : 0);
    timeline->schedule = proc_open(path);
    if (read_queueing(timeline->schedule, &queued_ns))
        return;

    proc_close(timeline->schedule);
    timeline->schedule = NULL;
    runtime_note(timeline->channel, "fact", FACT_LEFT_OUT_PREFIX "queueing",
                 "this kernel does not say how long threads wait for a CPU", NULL);
}

/* Not getrusage: its peak includes that of the process which this one replaced by exec. */
static void read_peak_memory(struct timeline *timeline) {
    uint64_t kib;
    if (read_file(timeline->status) && proc_number(timeline->status, "\nVmHWM:", &kib))
        timeline->peak_bytes = larger(timeline->peak_bytes, kib * 1024);
}

static struct reading take_reading(const struct timeline *timeline) {
    struct reading now = timeline->latest;
    now.wall_ns = clock_monotonic_ns();

    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    now.kernel_ns = ns_of(usage.ru_stime);
    now.cpu_ns = ns_of(usage.ru_utime) + now.kernel_ns;
    now.faults = (uint64_t)usage.ru_minflt;
    if (!timeline->run_began)
        return now;

    /* The clock's rate is still being refined, so a time can seem to fall a little. */
    struct lead_times lead = lead_times_read(&runtime.journal, timeline->channel->record);
    now.lead.run_ns = larger(now.lead.run_ns, lead.run_ns);
    now.lead.mpi_ns = larger(now.lead.mpi_ns, lead.mpi_ns);
    read_queueing(timeline->schedule, &now.queued_ns);
    return now;
}

static void list_parts(struct timeline *timeline) {
    for (const struct job_mode *const *mode = job_modes; *mode; mode++) {
        const struct time_part *source = (*mode)->time_parts;
        for (; source && source->key && timeline->part_count < TIMELINE_PARTS; source++)
            timeline->parts[timeline->part_count++] =
                (struct part){.source = source, .bins.width_ns = TIMELINE_FIRST_WIDTH_NS};
    }
}

static uint64_t total_ns_of(const struct part *part) {
    uint64_t rate = SHARED_LOAD(runtime.journal.header->rate);
    return clock_ticks_to_ns(part->source->ticks_so_far(), rate);
}

/* A mode may count a long call only once it has ended. What does not fit this stretch then goes to
 * the bins before it. */
static void advance_parts(struct timeline *timeline, uint64_t length_ns, uint64_t work_ns) {
    for (uint32_t i = 0; i < timeline->part_count; i++) {
        struct part *part = &timeline->parts[i];
        uint64_t new_ns = larger(total_ns_of(part), part->binned_ns) - part->binned_ns;
        uint64_t fitting_ns = smaller(new_ns, work_ns);
        uint64_t earlier_ns = new_ns - fitting_ns;

        if (part->source->is_the_rest) {
            fitting_ns = work_ns - fitting_ns;
            earlier_ns = 0;
        }

        bins_append(&part->bins, length_ns, (struct bin){.work_ns = fitting_ns});
        bins_fill_backwards(&part->bins, &timeline->bins, earlier_ns);
        part->binned_ns += new_ns;
        work_ns -= fitting_ns;
    }
}

static void advance(struct timeline *timeline) {
    struct reading before = timeline->latest, now = take_reading(timeline);
    uint64_t length_ns = now.lead.run_ns - before.lead.run_ns;
    uint64_t new_mpi_ns = now.lead.mpi_ns - before.lead.mpi_ns;
    uint64_t mpi_ns = smaller(new_mpi_ns, length_ns);
    uint64_t queued_ns = smaller(now.queued_ns - before.queued_ns, length_ns);

    bins_append(&timeline->bins, length_ns, (struct bin){length_ns - mpi_ns, queued_ns});
    advance_parts(timeline, length_ns, length_ns - mpi_ns);

    /* If this thread was held up while it read, it saw calls that belong to the next stretch. Any
     * more than that was recorded for another channel, while this one was stopped. */
    now.lead.mpi_ns -= smaller(new_mpi_ns - mpi_ns, LONGEST_HOLD_UP_NS);
    timeline->latest = now;
}

static void write_usage(struct timeline *timeline) {
    struct live_note *note = &timeline->note;
    struct reading first = timeline->first, latest = timeline->latest;

    live_note_add_row(note, "row 1 " TABLE_USAGE);
    live_note_add_row(note, "cell " METRIC_WATCHED " ns %" PRIu64, latest.wall_ns - first.wall_ns);
    live_note_add_row(note, "cell " METRIC_CPU " ns %" PRIu64, latest.cpu_ns - first.cpu_ns);
    live_note_add_row(note, "cell " METRIC_KERNEL " ns %" PRIu64,
                      latest.kernel_ns - first.kernel_ns);
    live_note_add_row(note, "cell " METRIC_FAULTED " bytes %" PRIu64,
                      (latest.faults - first.faults) * (uint64_t)getpagesize());

    if (timeline->schedule)
        live_note_add_row(note, "cell " METRIC_QUEUED " ns %" PRIu64,
                          latest.queued_ns - first.queued_ns);
    if (timeline->peak_bytes)
        live_note_add_row(note, "cell " METRIC_PEAK_MEMORY " bytes %" PRIu64, timeline->peak_bytes);
}

static void write_part(struct live_note *note, const struct part *part) {
    if (!part->binned_ns)
        return;

    for (uint32_t i = 0; i < bins_used(&part->bins); i++) {
        uint64_t us = part->bins.each[i].work_ns / 1000;
        if (us)
            live_note_add_row(note, "cell " METRIC_BIN_PART "%s.%u us %" PRIu64, part->source->key,
                              i, us);
    }
}

static void write_bins(struct timeline *timeline) {
    struct live_note *note = &timeline->note;
    const struct bins *bins = &timeline->bins;
    uint32_t first_rank = runtime.rank - runtime.rank % timeline_ranks_per_group(runtime.size);

    live_note_add_row(note, "row 3 " TABLE_TIMELINE " %" PRIu64 " %u", bins->width_ns, first_rank);
    live_note_add_row(note, "cell " METRIC_SPAN " ns %" PRIu64, bins->span_ns);

    for (uint32_t i = 0; i < bins_used(bins); i++) {
        struct bin bin = bins->each[i];
        live_note_add_row(note, "cell " METRIC_BIN_WORK "%u us %" PRIu64, i, bin.work_ns / 1000);
        if (timeline->schedule)
            live_note_add_row(note, "cell " METRIC_BIN_QUEUED "%u us %" PRIu64, i,
                              bin.queued_ns / 1000);
    }

    for (uint32_t i = 0; i < timeline->part_count; i++)
        write_part(note, &timeline->parts[i]);
}

static void write_note(struct timeline *timeline) {
    read_peak_memory(timeline);
    timeline->written_ns = timeline->latest.wall_ns;

    write_usage(timeline);
    if (timeline->bins.span_ns && timeline->channel->profiles_mpi)
        write_bins(timeline);
    live_note_publish(&timeline->note);
}

static void update(void *state) {
    struct timeline *timeline = state;
    if (!timeline->run_ended)
        advance(timeline);
    write_note(timeline);
}

/* Writing takes several times as long as reading, and is only for the sake of a job that dies. */
static bool note_is_stale(const struct timeline *timeline) {
    uint64_t age_ns = timeline->latest.wall_ns - timeline->written_ns;
    return age_ns >= smaller(timeline->bins.span_ns / 8, NOTE_AGE_NS);
}

static void begin_run(struct timeline *timeline) {
    open_schedule(timeline);
    timeline->run_began = true;
    timeline->first = timeline->latest = take_reading(timeline);
    for (uint32_t i = 0; i < timeline->part_count; i++)
        timeline->parts[i].binned_ns = total_ns_of(&timeline->parts[i]);
}

static uint64_t timeline_tick(void *state) {
    struct timeline *timeline = state;
    if (!timeline->run_began) {
        begin_run(timeline);
        return TIMELINE_FIRST_WIDTH_NS;
    }

    uint64_t cost_ns = cpu_ns_of(CLOCK_THREAD_CPUTIME_ID);
    advance(timeline);
    timeline->run_ended = !runtime.in_run;
    if (timeline->run_ended || note_is_stale(timeline))
        write_note(timeline);
    cost_ns = cpu_ns_of(CLOCK_THREAD_CPUTIME_ID) - cost_ns;

    /* At the end of each bin, and twice a second for the sake of a job that is killed. */
    const struct bins *bins = &timeline->bins;
    uint64_t wait_ns = smaller(bins->width_ns - bins->span_ns % bins->width_ns, NOTE_AGE_NS);
    return ticker_until_shared_moment(larger(wait_ns, TIME_PER_TICK_TIME * cost_ns),
                                      bins->width_ns / 4);
}

static void timeline_close(void *state) {
    struct timeline *timeline = state;
    proc_close(timeline->status);
    proc_close(timeline->schedule);
    free(timeline);
}

static bool timeline_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                          void **state) {
    if (!host->enabled(channel, "timeline") || !spec_leaves_profile(channel->spec))
        return false;

    struct timeline *timeline = calloc(1, sizeof *timeline);
    if (timeline)
        list_parts(timeline);

    if (!timeline || !live_note_open(&timeline->note, &runtime.journal, channel->record,
                                     NOTE_BYTES + timeline->part_count * NOTE_BYTES_PER_PART)) {
        warn_of_unserved(channel, "timeline", "timeline is off: there is no room for it");
        free(timeline);
        return false;
    }

    timeline->status = proc_open("/proc/self/status");
    if (!timeline->status)
        runtime_note(channel, "fact", FACT_LEFT_OUT_PREFIX "memory",
                     "/proc/self/status cannot be read", NULL);

    timeline->channel = channel;
    timeline->bins.width_ns = TIMELINE_FIRST_WIDTH_NS;
    timeline->first = timeline->latest = take_reading(timeline);
    host->before_flush(channel, update);
    *state = timeline;
    return true;
}

static const struct ranktap_mode timeline_mode = {.abi = RANKTAP_MODE_ABI,
                                                  .name = "timeline",
                                                  .open = timeline_open,
                                                  .tick = timeline_tick,
                                                  .close = timeline_close};

const struct job_mode timeline_job = {.order = 90, .mode = &timeline_mode};
