/* The memory mode: the most that the process had resident during each region.
 *
 * The kernel keeps the process's peak. If that rose during a visit, it is the visit's peak too.
 * If not, the best estimate is the largest size seen at the visit's ends and its children's. */
#include "base/array.h"
#include "base/extremes.h"
#include "job/core/job_mode.h"
#include "os/proc.h"
#include "spec/mode_columns.h"

#include <stdlib.h>

/* Not getrusage: its peak includes that of the process which this one replaced by exec. */
#define STATUS_PATH "/proc/self/status"

/* clang-format off */
static const struct mode_column columns[] = {
    {NULL, {"max#max#mhwm", "Mem HWM MB", "MB", "memory.max", RANKTAP_MAX, RANKTAP_DOUBLE, 6}},
    {NULL, {"max#mhwm", "Mem HWM MB", "MB", "memory.max", RANKTAP_EACH_RANK, RANKTAP_DOUBLE, 6}},
};
/* clang-format on */

struct memory {
    const struct ranktap_host *host;
    uint32_t metric;
    uint64_t highest_bytes; /* Of all visits. The kernel's peak can be below a size it reported. */
};

struct reading {
    uint64_t resident_bytes, peak_bytes;
};

struct visit {
    uint32_t depth;
    uint64_t entry_peak_bytes, highest_bytes;
};

struct watcher {
    struct proc_file *status;
    struct visit outside; /* Stands for the visits that were open when recording began. */
    ARRAY(struct visit) visits;
};

static bool take_reading(struct proc_file *status, struct reading *reading) {
    uint64_t resident_kib, peak_kib;
    if (!status || !proc_read(status) || !proc_number(status, "\nVmRSS:", &resident_kib) ||
        !proc_number(status, "\nVmHWM:", &peak_kib))
        return false;

    *reading = (struct reading){resident_kib * 1024, peak_kib * 1024};
    return true;
}

static bool take_one_reading(struct reading *reading) {
    struct proc_file *status = proc_open(STATUS_PATH);
    bool taken = take_reading(status, reading);
    proc_close(status);
    return taken;
}

static bool memory_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                        void **state) {
    struct reading trial;
    if (!host->enabled(channel, "mem.highwatermark"))
        return false;

    struct memory *memory = take_one_reading(&trial) ? calloc(1, sizeof *memory) : NULL;
    if (!memory) {
        host->warn(channel, "mem.highwatermark is left out: " STATUS_PATH " cannot be read");
        return false;
    }

    memory->host = host;
    memory->metric = host->metric(channel, "memory", "bytes", RANKTAP_KEEP_MAX);
    mode_add_columns(host, channel, columns, COUNT_OF(columns));
    host->watch(channel, RANKTAP_ANNOTATIONS);
    *state = memory;
    return true;
}

static void memory_thread_start(struct ranktap_scope *scope) {
    struct watcher *watcher = calloc(1, sizeof *watcher);
    struct reading now;
    if (!watcher)
        return;

    watcher->status = proc_open(STATUS_PATH);
    if (take_reading(watcher->status, &now))
        watcher->outside = (struct visit){0, now.peak_bytes, now.resident_bytes};
    scope->local = watcher;
}

static void memory_thread_stop(struct ranktap_scope *scope) {
    struct watcher *watcher = scope->local;
    if (!watcher)
        return;

    proc_close(watcher->status);
    free(watcher->visits.items);
    free(watcher);
}

static struct visit *innermost(struct watcher *watcher) {
    return watcher->visits.count ? &watcher->visits.items[watcher->visits.count - 1]
                                 : &watcher->outside;
}

/* Ends the visits at `depth` and deeper, and passes their highest size on to their parents. */
static void end_visits(struct watcher *watcher, uint32_t depth) {
    while (watcher->visits.count && innermost(watcher)->depth >= depth) {
        uint64_t highest_bytes = innermost(watcher)->highest_bytes;
        watcher->visits.count--;
        struct visit *parent = innermost(watcher);
        parent->highest_bytes = larger(parent->highest_bytes, highest_bytes);
    }
}

static void memory_enter(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    struct watcher *watcher = scope->local;
    struct reading now;
    if (!watcher || !take_reading(watcher->status, &now))
        return;

    end_visits(watcher, frame->depth);
    struct visit *visit = ARRAY_ADD(watcher->visits);
    if (visit)
        *visit = (struct visit){frame->depth, now.peak_bytes, now.resident_bytes};
}

static void note_highest(struct memory *memory, uint64_t bytes) {
    uint64_t known = SHARED_LOAD(memory->highest_bytes);
    while (bytes > known && !__atomic_compare_exchange_n(&memory->highest_bytes, &known, bytes,
                                                         true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static void memory_leave(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    struct memory *memory = scope->state;
    struct watcher *watcher = scope->local;
    struct reading now;
    if (!watcher || !take_reading(watcher->status, &now))
        return;

    end_visits(watcher, frame->depth + 1);
    struct visit *visit = innermost(watcher);
    bool peak_rose = now.peak_bytes > visit->entry_peak_bytes;

    visit->highest_bytes =
        larger(visit->highest_bytes, peak_rose ? now.peak_bytes : now.resident_bytes);
    memory->host->add(scope, memory->metric, RANKTAP_NO_PEER, visit->highest_bytes);
    note_highest(memory, visit->highest_bytes);
    end_visits(watcher, frame->depth);
}

static void memory_flush(void *state, struct ranktap_channel *channel) {
    struct memory *memory = state;
    struct reading now;
    if (take_one_reading(&now))
        memory->host->table_value(
            channel, (const char *const[]){NULL}, "memory.max", "bytes",
            (double)larger(now.peak_bytes, SHARED_LOAD(memory->highest_bytes)));
}

static void memory_complete(struct profile *profile, const struct ranktap_channel *channel) {
    const struct profile_cell *peak =
        profile_find_cell(profile, PROFILE_ROOT, profile_find_metric(profile, "memory.max"));
    (void)channel;

    /* Hatchet and Thicket drop the record of the whole run, but they keep its metadata. */
    if (peak)
        profile_set_integer(profile, "mem.highwatermark.bytes", PROFILE_UINT, (uint64_t)peak->max);
}

static const struct ranktap_mode memory_mode = {.abi = RANKTAP_MODE_ABI,
                                                .name = "memory",
                                                .open = memory_open,
                                                .thread_start = memory_thread_start,
                                                .thread_stop = memory_thread_stop,
                                                .enter = memory_enter,
                                                .leave = memory_leave,
                                                .flush = memory_flush,
                                                .close = free};

const struct job_mode memory_job = {.order = 40, .mode = &memory_mode, .complete = memory_complete};
