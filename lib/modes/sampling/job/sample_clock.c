#include "modes/sampling/job/sample_clock.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "base/hash.h"
#include "job/core/repeats.h"

/* A period that slows down is a fixed share of the run so far, between these two. A run of 0.3 s
 * then gets all the samples that the kernel's tick allows, and a long one 25 a second. */
enum { SHORTEST_PERIOD_NS = 2000000, LONGEST_PERIOD_NS = 40000000, PERIODS_IN_RUN = 300 };

/* While a rank stands still, each second's samples must tell whether it gets on: see repeats.h. */
enum { LONGEST_STALLED_PERIOD_NS = 20000000 };

/* Samples get one of so many parts of a budget. One costs this much on a virtual machine. */
enum { BUDGET_PARTS = 4, SAMPLE_NS = 40000 };

/* A thread that was off its CPU for less than this share of an interval counts as running. */
enum { NEGLIGIBLE_SHARE = 64 };

/* A thread is steady while waits have under this part of its run, and it was off its CPU for no
 * more of the latest interval, apart from what a look itself takes. Waits that are misplaced
 * meanwhile are too small for a finding. */
enum { STEADY_PART = 32, LOOK_NS = 200000 };

/* A look misses at most this much of the end of a wait. The watcher's timer may end the wait early,
 * within the wait's timer slack, or the thread wakes before its stack has been walked. */
enum { MISSED_WAIT_NS = 200000 };

/* What was missed more periods ago may belong to other code than the next wait that is found. */
enum { MOST_MISSED_PERIODS = 8 };

enum { LEAST_NAPS_IN_A_LOOP = 4 };

/* A nap is priced each time that the program has taken so many. A higher price is the host's noise.
 */
enum { NAPS_PER_PRICING = 64, HIGHEST_NAP_PRICE_NS = 50000, PRICINGS_AVERAGED = 8 };

/* The kernel charges a thread CPU time for falling asleep and waking, in which no timer fires and
 * no look finds it waiting. The watcher learns how much that is from naps of its own. */
static struct { uint64_t ns, pricings, naps_since; } nap_price;

/* Late signals read these while a new schedule starts. */
static struct sample_schedule schedule;
static uint64_t started_ns;

void sample_schedule_start(const struct sample_schedule *given) {
    SHARED_STORE(schedule.kind, given->kind);
    SHARED_STORE(schedule.period_ns, given->period_ns);
    SHARED_STORE(schedule.slows_down, given->slows_down);
    SHARED_STORE(schedule.budget, given->budget);
    SHARED_STORE(started_ns, clock_monotonic_ns());
}

/* Ranks that began a moment apart then mostly have the same. */
static uint64_t round_up_to_four_bits(uint64_t ns) {
    uint64_t step_ns = UINT64_C(1) << (60 - __builtin_clzll(ns | 0xf));
    return (ns + step_ns - 1) / step_ns * step_ns;
}

uint64_t sample_schedule_period_ns(void) {
    if (!SHARED_LOAD(schedule.slows_down))
        return SHARED_LOAD(schedule.period_ns);

    uint64_t period_ns =
        round_up_to_four_bits((clock_monotonic_ns() - SHARED_LOAD(started_ns)) / PERIODS_IN_RUN);
    if (period_ns < SHORTEST_PERIOD_NS)
        period_ns = SHORTEST_PERIOD_NS;
    if (period_ns > LONGEST_PERIOD_NS)
        period_ns = LONGEST_PERIOD_NS;
    if (period_ns > LONGEST_STALLED_PERIOD_NS && SHARED_LOAD(repeats.stall))
        period_ns = LONGEST_STALLED_PERIOD_NS;

    uint32_t budget = SHARED_LOAD(schedule.budget);
    uint64_t affordable_ns = budget ? UINT64_C(1000000) * SAMPLE_NS * BUDGET_PARTS / budget : 0;
    return period_ns > affordable_ns ? period_ns : affordable_ns;
}

/* Fixed intervals could keep in step with a loop, and always see the same part of it. And ranks
 * that work in step all wait while one takes a sample. So the wall clock is cut into periods, and
 * each has one random moment, which is the same on all ranks. */
uint64_t sample_schedule_draw(unsigned doublings) {
    uint64_t period_ns = sample_schedule_period_ns();
    if (SHARED_LOAD(schedule.kind) != SAMPLE_MIXED)
        return period_ns;

    period_ns <<= doublings;

    /* A program may well act every 2 or 40 ms of the wall clock, and must not keep in step. */
    period_ns += period_ns / 1021;

    uint64_t now_ns = clock_wall_ns(), next = now_ns / period_ns + 1;
    uint64_t moment_ns = next * period_ns + hash_combine(hash_combine(0, next), 0) % period_ns;

    uint64_t least_ns = period_ns / 8;
    return moment_ns - now_ns > least_ns ? moment_ns - now_ns : least_ns;
}

static void start_wall(struct sample_clock *clock) {
    clock->watched_ns = clock_monotonic_ns();
    clock->watched_cpu_ns = task_cpu_ns(clock->thread);
    clock->wall_began_ns = clock->watched_ns;
    clock->off_cpu_ns = clock->waited_ns = 0;
    clock->is_steady = clock->last_slept = false;
    clock->turns = (struct task_turns){0};
    clock->looks = clock->missed_ns = 0;
    SHARED_STORE(clock->counted_wall_ns, (int64_t)clock->watched_ns);
}

/* A thread begins at a random point of its first period, and that sample stands for the whole
 * period. Threads that are shorter than a period then get their time on average. */
uint64_t sample_clock_start(struct sample_clock *clock, pid_t thread, bool on_wall) {
    uint64_t seed = clock_monotonic_ns() * HASH_MULTIPLIER;
    uint64_t period_ns = sample_schedule_period_ns(), first_ns = 1 + (seed >> 20) % period_ns;

    SHARED_STORE(clock->thread, thread);
    SHARED_STORE(clock->interval_ns, period_ns);

    start_wall(clock);
    SHARED_STORE(clock->counted_cpu_ns, (int64_t)(clock->watched_cpu_ns + first_ns - period_ns));
    PUBLISH(clock->on_wall, on_wall);
    return first_ns;
}

void sample_clock_choose(struct sample_clock *clock, bool on_wall) {
    if (on_wall == clock->on_wall)
        return;

    if (on_wall)
        start_wall(clock);
    else
        SHARED_STORE(clock->counted_cpu_ns, (int64_t)task_cpu_ns(clock->thread));
    PUBLISH(clock->on_wall, on_wall);
}

/* The watcher's samples are estimates, so the count may be ahead of the clock for a while. */
static uint64_t take_wall(struct sample_clock *clock) {
    int64_t due_ns = (int64_t)clock_monotonic_ns() - SHARED_LOAD(clock->counted_wall_ns);
    if (due_ns <= 0)
        return 0;

    __atomic_fetch_add(&clock->counted_wall_ns, due_ns, __ATOMIC_RELAXED);
    return (uint64_t)due_ns;
}

static uint64_t take_cpu(struct sample_clock *clock, uint64_t least_ns) {
    uint64_t cpu_ns = task_cpu_ns(SHARED_LOAD(clock->thread));
    int64_t due_ns = (int64_t)cpu_ns - SHARED_LOAD(clock->counted_cpu_ns);
    if (!cpu_ns || due_ns < (int64_t)least_ns)
        return 0;

    /* Whole periods, so that time and the count of samples are in proportion. */
    if (SHARED_LOAD(schedule.kind) == SAMPLE_CPU)
        due_ns -= due_ns % (int64_t)SHARED_LOAD(schedule.period_ns);

    __atomic_fetch_add(&clock->counted_cpu_ns, due_ns, __ATOMIC_RELAXED);
    return (uint64_t)due_ns;
}

uint64_t sample_clock_take(struct sample_clock *clock) {
    return ACQUIRE(clock->on_wall) ? take_wall(clock) : take_cpu(clock, 0);
}

/* The kernel looks at a CPU timer only if its thread is running at a tick, and on a crowded core
 * a thread can miss them all. Less than one interval is no loss: the first sample made up for it.
 */
uint64_t sample_clock_take_rest(struct sample_clock *clock) {
    if (ACQUIRE(clock->on_wall))
        return take_wall(clock);
    return take_cpu(clock, SHARED_LOAD(clock->interval_ns));
}

void sample_clock_count_wait(struct sample_clock *clock, uint64_t ns, bool is_sleep) {
    __atomic_fetch_add(&clock->counted_wall_ns, (int64_t)ns, __ATOMIC_RELAXED);
    clock->last_slept = is_sleep;
    clock->waited_ns += ns;
    clock->missed_ns = 0;
    clock->off_cpu_ns -= smaller(ns, clock->off_cpu_ns);
}

void sample_clock_give_back(struct sample_clock *clock, uint64_t ns) {
    int64_t *counted = ACQUIRE(clock->on_wall) ? &clock->counted_wall_ns : &clock->counted_cpu_ns;
    __atomic_fetch_sub(counted, (int64_t)ns, __ATOMIC_RELAXED);
}

/* Looks see too little of brief waits. But the time asleep is known, apart from what a hypervisor
 * steals, and so is the number of waits. So the next wait that is found makes up for the rest. */
static void count_turns(struct sample_clock *clock, uint64_t off_ns, uint64_t passed_ns) {
    struct task_turns before = clock->turns;
    uint64_t looks = clock->looks;

    clock->looks = 0;
    if (!task_read_turns(clock->thread, &clock->turns) || !before.count)
        return;

    /* Queueing for a CPU is time off it, but no wait. */
    uint64_t queued_ns = clock->turns.queued_ns - before.queued_ns;
    clock->off_cpu_ns -= smaller(queued_ns, clock->off_cpu_ns);

    /* Each look may have cost the thread a turn. */
    uint64_t turns = clock->turns.count - before.count;
    uint64_t waits = turns - smaller(looks, turns);
    clock->missed_ns += waits * MISSED_WAIT_NS;
    clock->missed_ns = smaller(clock->missed_ns, MOST_MISSED_PERIODS * sample_schedule_period_ns());

    /* Turns also end by yielding, but a nap lasts longer than its price. */
    if (clock->last_slept) {
        uint64_t asleep_ns = off_ns - smaller(queued_ns, off_ns);
        clock->off_cpu_ns += smaller(waits * nap_price.ns, asleep_ns);
        clock->keeps_napping = waits >= LEAST_NAPS_IN_A_LOOP && asleep_ns > passed_ns / 2;
        nap_price.naps_since += waits;
    }
}

void sample_clock_price_naps(void) {
    if (nap_price.naps_since < NAPS_PER_PRICING)
        return;

    uint64_t ns = smaller(task_time_a_nap(), HIGHEST_NAP_PRICE_NS);
    uint64_t count = smaller(++nap_price.pricings, PRICINGS_AVERAGED);
    nap_price.ns = (nap_price.ns * (count - 1) + ns) / count;
    nap_price.naps_since = 0;
}

uint64_t sample_clock_watch(struct sample_clock *clock) {
    uint64_t cpu_ns = task_cpu_ns(clock->thread), now_ns = clock_monotonic_ns();
    uint64_t passed_ns = now_ns - clock->watched_ns;
    uint64_t ran_ns = cpu_ns > clock->watched_cpu_ns ? cpu_ns - clock->watched_cpu_ns : 0;
    uint64_t off_ns = passed_ns > ran_ns ? passed_ns - ran_ns : 0;

    clock->watched_ns = now_ns;
    clock->watched_cpu_ns = cpu_ns;
    clock->off_cpu_ns += off_ns;
    clock->looks++;
    clock->keeps_napping = false;
    clock->is_steady = off_ns < passed_ns / STEADY_PART + LOOK_NS &&
                       clock->waited_ns < (now_ns - clock->wall_began_ns) / STEADY_PART;

    if (off_ns < passed_ns / NEGLIGIBLE_SHARE)
        return 0;

    count_turns(clock, off_ns, passed_ns);

    /* A watcher that shares the thread's core tends to get it just when the thread waits. So waits
     * are never given more time than the thread has spent off the CPU. */
    return smaller(passed_ns + clock->missed_ns, clock->off_cpu_ns);
}
