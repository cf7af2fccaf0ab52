#include "modes/hangs/job/stalls.h"

#include "base/clock.h"
#include "job/core/scripts.h"
#include "job/core/thread.h"
#include "job/core/watched.h"
#include "modes/hangs/job/clock_reads.h"
#include "modes/hangs/job/parked.h"
#include "modes/hangs/job/signs.h"
#include "os/proc.h"
#include "os/tasks.h"
#include "os/ticker.h"

#include <stdio.h>
#include <sys/wait.h>

enum {
    STALLED_PERIOD_NS = 100000000,
    LONGEST_STEP_NS = 2 * TICKER_BEAT_NS, /* The process was stopped for the rest. */
    MOST_TOLERATED_NS = 600000000,
    LONGEST_POLL_GAP_NS = 1500000000,
    /* CPU time between two polls that is too little to be work. */
    LOOP_CPU_NS = 1000,
    SCRIPT_LOOP_CPU_NS = 10000,
    SLEEPING_LOOP_CPU_NS = 100000,
    SCRIPT_SLEEPING_LOOP_CPU_NS = 1000000,
};

/* How long a sign of work counts. */
#define SIGN_LIFE_NS (3 * (uint64_t)NS_PER_SECOND)

/* The runtime's lock guards this. */
static struct {
    uint64_t looked_ns, progress, still_ns;
    struct proc_file *lead_io; /* NULL if it cannot be read. */
    uint64_t lead_io_calls;
    bool has_begun;
} observer;

bool stalls_are_watched(void) { return ACQUIRE(watched.process) != NULL; }

uint64_t stalls_progress(void) {
    const uint64_t count_mask = (UINT64_C(1) << WATCH_THREAD_SHIFT) - 1;
    uint64_t sum = 0;
    for (const struct watched_thread *at = ACQUIRE(watched.newest_thread); at; at = at->older)
        sum += SHARED_LOAD(at->record->position) & count_mask;
    return sum;
}

uint64_t stalls_still_ns(void) { return SHARED_LOAD(observer.still_ns); }

void stalls_note_timeout(uint64_t ns) {
    if (stalls_are_watched())
        SHARED_STORE(watched.process->timeout_ns, ns);
}

/* The race with the thread that polls is meant. */
__attribute__((no_sanitize("thread"))) static uint64_t mean_call_ns(uint32_t site) {
    const struct journal_header *header = runtime.journal.header;
    const volatile struct journal_node *node = (const void *)((const char *)header + site);
    uint64_t calls = node->calls;
    return calls ? clock_ticks_to_ns(node->ticks / calls, SHARED_LOAD(header->rate)) : 0;
}

static bool only_polled(const struct watch_thread *thread, uint64_t polls, uint64_t cpu_ns,
                        uint64_t step_ns) {
    uint64_t loop_ns = ACQUIRE(script_reader) ? SCRIPT_LOOP_CPU_NS : LOOP_CPU_NS;
    if (cpu_ns / polls <= 2 * mean_call_ns(SHARED_LOAD(thread->site)) + loop_ns)
        return true;

    /* After a nap the caches are cold. */
    uint64_t sleeping_loop_ns =
        ACQUIRE(script_reader) ? SCRIPT_SLEEPING_LOOP_CPU_NS : SLEEPING_LOOP_CPU_NS;
    bool sleeps = cpu_ns < step_ns / 4 && cpu_ns / polls < sleeping_loop_ns;
    return sleeps || cpu_ns < step_ns / 100;
}

/* On a busy machine, a step now and then costs more. That must not end a stall of minutes. */
static bool still_only_polls(struct watched_thread *seen, bool did_only_poll, uint64_t step_ns) {
    if (did_only_poll) {
        seen->tolerated_work_ns -=
            seen->tolerated_work_ns < step_ns / 2 ? seen->tolerated_work_ns : step_ns / 2;
        return true;
    }

    if (!seen->record->stall.polling_ns || seen->tolerated_work_ns + step_ns > MOST_TOLERATED_NS)
        return false;
    seen->tolerated_work_ns += step_ns;
    return true;
}

/* Whether a thread that is outside MPI has spent this step waiting in a loop of polls. One that
 * works between its polls, reads, or looks at the clock, may yet do something else. */
static bool is_polling(struct watched_thread *seen, uint64_t cpu_ns, uint64_t step_ns) {
    const struct watch_thread *thread = seen->record;
    uint64_t polls = SHARED_LOAD(thread->polls) - seen->seen_polls;
    seen->ns_since_poll = polls ? 0 : seen->ns_since_poll + step_ns;

    if (SHARED_LOAD(thread->clocks) != seen->seen_clocks || thread->stall.busy_ns)
        return false;
    if (polls)
        return still_only_polls(seen, only_polled(thread, polls, cpu_ns, step_ns), step_ns);
    return thread->stall.polling_ns && seen->ns_since_poll < LONGEST_POLL_GAP_NS &&
           cpu_ns < step_ns / 4;
}

/* If the program has closed the file, it is not opened again: that would take, for a
 * moment, a descriptor that the program may be counting on. */
static bool lead_did_io(bool is_first_look) {
    uint64_t reads, writes, before = observer.lead_io_calls;
    struct proc_file *file = observer.lead_io;
    if (!file || !kept_file_is_open(&file->kept) || !proc_read(file) ||
        !proc_number(file, "syscr:", &reads) || !proc_number(file, "syscw:", &writes))
        return false;

    observer.lead_io_calls = reads + writes;
    return !is_first_look && observer.lead_io_calls != before;
}

/* This reaps nothing. */
static bool has_child(void) {
    siginfo_t ignored;
    return waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void renew_or_age(uint64_t *left_ns, bool is_seen, uint64_t step_ns) {
    if (is_seen)
        *left_ns = SIGN_LIFE_NS;
    else
        *left_ns -= *left_ns < step_ns ? *left_ns : step_ns;
}

/* A rank that has started a program may be waiting for its end, as in a farm of tasks. */
static void look_for_work(struct watched_thread *seen, bool is_lead, uint64_t step_ns) {
    struct watch_stall *stall = &seen->record->stall;
    renew_or_age(&stall->busy_ns, (is_lead && lead_did_io(stall->ns == 0)) || has_child(), step_ns);
    renew_or_age(&stall->changing_ns, signs_show_change(seen), step_ns);
}

static void observe(struct watched_thread *seen, uint64_t step_ns) {
    struct watch_thread *thread = seen->record;
    struct watch_stall *stall = &thread->stall;
    uint64_t position = SHARED_LOAD(thread->position);
    pid_t id = (pid_t)SHARED_LOAD(thread->id);
    uint64_t cpu_ns = id ? task_cpu_ns(id) : 0;

    if (position != stall->position || !runtime.in_run) {
        stall->ns = stall->cpu_ns = stall->busy_ns = stall->changing_ns = 0;
        SHARED_STORE(stall->polling_ns, 0);
        PUBLISH(stall->position, position);
    } else {
        uint64_t used_ns = cpu_ns > seen->seen_cpu_ns ? cpu_ns - seen->seen_cpu_ns : 0;
        bool is_outside = !(position & WATCH_STATE_MASK);
        if (is_outside)
            look_for_work(seen, thread_lead && id == SHARED_LOAD(thread_lead->id), step_ns);

        bool polls = is_outside && is_polling(seen, used_ns, step_ns);
        SHARED_STORE(stall->polling_ns, polls ? stall->polling_ns + step_ns : 0);
        stall->ns += step_ns;
        stall->cpu_ns += used_ns;
    }

    seen->seen_cpu_ns = cpu_ns;
    seen->seen_polls = SHARED_LOAD(thread->polls);
    seen->seen_clocks = SHARED_LOAD(thread->clocks);
}

static void observe_process(uint64_t step_ns) {
    struct watch_process *process = watched.process;
    uint64_t progress = stalls_progress();
    if (progress != observer.progress && observer.still_ns > process->longest_stall_ns)
        process->longest_stall_ns = observer.still_ns;

    SHARED_STORE(observer.still_ns,
                 progress == observer.progress ? observer.still_ns + step_ns : 0);
    observer.progress = progress;
    process->observed_wall_ns = clock_wall_ns();
    signs_tick(progress, observer.still_ns);
}

/* The first tick is on the thread that started MPI. */
static void begin(void) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/io", (int)thread_id());
    observer.lead_io = proc_open(path);
    observer.looked_ns = clock_monotonic_ns();
    observer.has_begun = true;
    clock_reads_begin();
    parked_start();
}

uint64_t stalls_tick(void) {
    if (!stalls_are_watched() || runtime.phase == JOB_NONE)
        return UINT64_MAX;

    if (!observer.has_begun)
        begin();

    uint64_t now_ns = clock_monotonic_ns(), step_ns = now_ns - observer.looked_ns;
    observer.looked_ns = now_ns;
    if (step_ns > LONGEST_STEP_NS)
        step_ns = LONGEST_STEP_NS;

    for (struct watched_thread *at = ACQUIRE(watched.newest_thread); at; at = at->older)
        observe(at, step_ns);
    observe_process(step_ns);
    parked_tick();

    return observer.still_ns ? STALLED_PERIOD_NS : ticker_until_beat();
}

void stalls_end(void) {
    signs_tick(0, 0);
    parked_stop();
    proc_close(observer.lead_io);
    observer.lead_io = NULL;
}
