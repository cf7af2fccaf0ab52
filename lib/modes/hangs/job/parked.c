#include "modes/hangs/job/parked.h"

#include "job/core/repeats.h"
#include "job/core/watched.h"
#include "os/tasks.h"
#include "os/ticker.h"

/* While the rank gets on, or waits for nothing, a rare look is enough. */
enum {
    PERIOD_NS = 200000000,
    RARE_PERIOD_NS = 3 * TICKER_BEAT_NS + TICKER_BEAT_NS / 2,
    MPI_THREAD_LIMIT = 32
};
/* Between two looks. Signals, such as the sampler's, may wake a sleeper for a moment. */
enum { MOST_CPU_NS = PERIOD_NS / 50 };

static pid_t mpi_threads[MPI_THREAD_LIMIT];
static uint32_t mpi_thread_count;

/* The threads that were neither in MPI nor polling, at one look. */
static struct census {
    uint64_t mark, cpu_ns;
    uint32_t count;
    bool all_sleep;
} census;

void parked_notice_thread(bool belongs_to_mpi) {
    if (!belongs_to_mpi)
        return;

    uint32_t place = __atomic_fetch_add(&mpi_thread_count, 1, __ATOMIC_RELAXED);
    SHARED_STORE(mpi_threads[place % MPI_THREAD_LIMIT], thread_id());
}

static bool is_waiting(const struct watch_thread *thread) {
    return SHARED_LOAD(thread->position) & WATCH_STATE_MASK ||
           SHARED_LOAD(thread->stall.polling_ns);
}

/* Whether the thread sends nothing of the program's, or its record tells what it waits for. */
static bool is_accounted_for(pid_t id) {
    for (const struct watched_thread *at = ACQUIRE(watched.newest_thread); at; at = at->older) {
        if ((pid_t)SHARED_LOAD(at->record->id) == id)
            return is_waiting(at->record);
    }

    for (size_t i = 0; i < MPI_THREAD_LIMIT; i++) {
        if (SHARED_LOAD(mpi_threads[i]) == id)
            return true;
    }
    return ticker_has_id(id);
}

static void count_thread(int id) {
    if (!census.all_sleep || is_accounted_for(id))
        return;

    census.all_sleep = task_sleeps_until_woken(id);
    census.cpu_ns += task_cpu_ns(id);
    census.count++;
}

/* 0 if no thread waits. */
static uint64_t sum_marks(void) {
    uint64_t sum = 0;
    bool any_waits = false;
    for (const struct watched_thread *at = ACQUIRE(watched.newest_thread); at; at = at->older) {
        sum += watch_mark(SHARED_LOAD(at->record->position),
                          SHARED_LOAD(at->record->stall.polling_ns));
        any_waits |= is_waiting(at->record);
    }

    return any_waits ? sum : 0;
}

static bool take_census(void);
static bool go_on(void);

/* The census opens files, so it runs on a companion, whose descriptors are its own. */
static struct ticker counter = {.tick = take_census};
static struct ticker keeper = {.tick = go_on, .companion = &counter};

static uint64_t until_rare_look(void) {
    return ticker_until_shared_moment(RARE_PERIOD_NS, TICKER_BEAT_NS);
}

static bool go_on(void) {
    keeper.period_ns = until_rare_look();
    return true;
}

/* Threads that wake each other can all be caught asleep, but not twice with no CPU time used. */
static bool take_census(void) {
    struct census before = census;
    census = (struct census){.mark = sum_marks()};

    if (census.mark && census.mark == before.mark) {
        census.all_sleep = true;
        if (!task_visit_all(count_thread))
            census.all_sleep = false;
    }

    bool are_parked = census.all_sleep && before.all_sleep && census.count == before.count &&
                      census.cpu_ns - before.cpu_ns < MOST_CPU_NS;
    SHARED_STORE(watched.process->others_are_parked_at, are_parked ? census.mark : 0);

    bool stands_still = SHARED_LOAD(repeats.stall) || (census.mark && census.mark == before.mark);
    counter.period_ns = stands_still ? PERIOD_NS : until_rare_look();
    return true;
}

/* Needs no descriptor, so it serves where the census has no thread to run on. */
static bool has_only_one_thread(void) {
    uint32_t known = 1 + ticker_count();
    for (size_t i = 0; i < MPI_THREAD_LIMIT; i++) {
        pid_t id = SHARED_LOAD(mpi_threads[i]);
        known += id && task_cpu_ns(id);
    }

    return task_count() == known;
}

void parked_tick(void) {
    if (watched.process->threading != WATCH_ONE_CALLER)
        return;

    const struct watched_thread *thread = ACQUIRE(watched.newest_thread);
    bool polls = thread && thread->record->stall.polling_ns;
    SHARED_STORE(watched.process->others_are_parked_at,
                 polls && has_only_one_thread() ? sum_marks() : 0);
}

void parked_start(void) {
    if (watched.process->threading != WATCH_ONE_CALLER)
        ticker_start(&keeper, PERIOD_NS, PERIOD_NS);
}

void parked_stop(void) { ticker_stop(&keeper); }
