#include "job/core/budget.h"

#include "base/extremes.h"
#include "job/core/coarse_clock.h"
#include "job/core/hot_nodes.h"
#include "job/core/runtime.h"
#include "os/own_time.h"
#include "os/tasks.h"
#include "os/ticker.h"
#include "spec/values.h"

enum { MILLION = 1000000 };

/* In hundredths of the budget. The prices are not exact, so some of it is held back. Visits that
 * cost next to nothing stay timed, even if the budget is broken without them. */
enum { AIMED_AT = 85, FOR_COARSE_CLOCK = 60, LEAST_FOR_VISITS = 10 };

/* A burst at the start does not count against a run that may yet be long. */
enum { ADVANCE_NS = 100000000 };

enum { SHORTEST_WINDOW_NS = 10000000, LONGEST_WINDOW_NS = 50000000, WINDOWS_IN_RUN = 200 };
enum { FOR_WAKING = 20 };        /* In hundredths of the budget. */
enum { WINDOW_PER_LOOK = 2000 }; /* Looking takes this small a part of the time, at most. */

static struct {
    struct hot_rules rules;
    uint32_t millionths; /* The smallest budget of any channel, or 0. */
} asked;

/* While the helper runs, only it uses these, and nothing changes `asked`. */
static struct {
    uint64_t started_ns, looked_ns, window_ns, own_time_ns, pair_ns;
    uint64_t helper_cpu_ns; /* As of the last look. */
    int64_t balance_ns;     /* What the run could still afford. */
    bool drives_clock;
    uint64_t steps, steps_cpu_ns;
} account;

static bool is_stopping, has_ended;

static uint64_t share_of(uint64_t ns, unsigned hundredths_of_budget) {
    return ns / 100 * hundredths_of_budget * asked.millionths / MILLION;
}

static uint64_t cost_ns(uint64_t price) { return price * account.pair_ns / PRICE_OF_PAIR; }

static void hold_to_budget(struct hot_costs costs, uint64_t window_ns) {
    uint64_t own_ns = own_time_ns();
    uint64_t fixed_ns = own_ns - account.own_time_ns + cost_ns(costs.other);
    account.own_time_ns = own_ns;

    uint64_t earned_ns = share_of(window_ns, AIMED_AT);
    account.balance_ns += (int64_t)earned_ns - (int64_t)(fixed_ns + cost_ns(costs.avoidable));
    if (account.balance_ns >= 0)
        return;

    /* Half of what is left goes to paying off the debt. */
    uint64_t allowed_ns = earned_ns > fixed_ns ? (earned_ns - fixed_ns) / 2 : 0;
    if (allowed_ns < share_of(window_ns, LEAST_FOR_VISITS))
        allowed_ns = share_of(window_ns, LEAST_FOR_VISITS);

    /* The coarse clock has a cost of its own, which must be worth paying. */
    uint64_t least_ns = account.drives_clock ? allowed_ns : share_of(window_ns, FOR_COARSE_CLOCK);
    if (cost_ns(costs.avoidable) <= least_ns || cost_ns(costs.avoidable) <= allowed_ns)
        return;

    hot_nodes_spare(runtime.journal.header, &asked.rules,
                    allowed_ns * PRICE_OF_PAIR / account.pair_ns);
    account.drives_clock = true;
}

static uint64_t next_window_ns(uint64_t look_cpu_ns, uint64_t awake_ns) {
    uint64_t window_ns = (account.looked_ns - account.started_ns) / WINDOWS_IN_RUN;
    if (window_ns < SHORTEST_WINDOW_NS)
        window_ns = SHORTEST_WINDOW_NS;
    if (window_ns > LONGEST_WINDOW_NS)
        window_ns = LONGEST_WINDOW_NS;

    window_ns = larger(window_ns, look_cpu_ns * WINDOW_PER_LOOK);
    if (!asked.millionths || account.drives_clock)
        return window_ns;

    /* Merely waking could break a small budget. */
    return larger(window_ns, awake_ns * 100 / FOR_WAKING * MILLION / asked.millionths);
}

static void look(pid_t id) {
    uint64_t now_ns = clock_monotonic_ns(), window_ns = now_ns - account.looked_ns;
    uint64_t cpu_ns = task_cpu_ns(id);
    account.looked_ns = now_ns;

    struct hot_costs costs = hot_nodes_look(runtime.journal.header, &asked.rules, window_ns);
    account.drives_clock |= costs.wants_coarse_clock;
    if (asked.millionths)
        hold_to_budget(costs, window_ns);

    uint64_t used_ns = task_cpu_ns(id);
    account.window_ns = next_window_ns(used_ns - cpu_ns, used_ns - account.helper_cpu_ns);
    account.helper_cpu_ns = used_ns;
    journal_touch(&runtime.journal);
}

static uint64_t draw_step_ns(void) {
    uint32_t millionths = asked.millionths ? asked.millionths / 100 * FOR_COARSE_CLOCK : MILLION;
    uint64_t step_cost_ns = account.steps ? account.steps_cpu_ns / account.steps : 0;
    return coarse_clock_draw_ns(account.looked_ns - account.started_ns, step_cost_ns, millionths);
}

/* A plain sleep is the cheapest way to wake, so most steps are made here and not by the ticker. */
static void drive_clock(pid_t id) {
    uint64_t cpu_ns = task_cpu_ns(id), steps = 0;
    uint64_t until_ns = clock_monotonic_ns() + LONGEST_WINDOW_NS;

    for (; !SHARED_LOAD(is_stopping) && clock_monotonic_ns() < until_ns; steps++) {
        nanosleep(&(struct timespec){.tv_nsec = (long)draw_step_ns()}, NULL);
        coarse_clock_step(runtime.journal.header);
    }

    account.steps += steps;
    account.steps_cpu_ns += task_cpu_ns(id) - cpu_ns;
}

static bool tick(void);
static struct ticker helper = {.tick = tick};

static bool tick(void) {
    pid_t id = thread_id();
    bool drove_clock = account.drives_clock;
    if (drove_clock)
        coarse_clock_step(runtime.journal.header);

    if (clock_monotonic_ns() - account.looked_ns >= account.window_ns)
        look(id);

    if (account.drives_clock && !drove_clock)
        coarse_clock_step(runtime.journal.header);
    if (account.drives_clock) {
        /* A step that had to queue for the core would come wherever the program yields it. */
        task_wake_promptly();
        drive_clock(id);
    }

    helper.period_ns = account.drives_clock ? draw_step_ns() : account.window_ns;
    return true;
}

uint32_t budget_of(const struct spec_channel *spec) {
    const char *value = spec_value(spec, "overhead");
    return value ? value_millionths(value) : 0;
}

static void add_wishes(const struct ranktap_channel *channel) {
    struct hot_rules *rules = &asked.rules;
    uint32_t millionths = budget_of(channel->spec);
    bool has_period = !value_is_count(spec_value(channel->spec, "time.period"), 0, 1);

    if (millionths && (!asked.millionths || millionths < asked.millionths))
        asked.millionths = millionths;
    rules->spares_short_calls |= has_period;
    rules->work.counts_bytes |= channel->wants_messages;
    rules->work.finds_site |= channel->site_depth > 0;

    if (!millionths)
        rules->timed_types |= RANKTAP_ANNOTATIONS;
    if (!millionths && !has_period && channel->profiles_mpi)
        rules->timed_types |= RANKTAP_MPI_CALL;

    for (uint32_t i = 0; i < channel->instances.count; i++) {
        const struct mode_instance *instance = channel->instances.items[i];
        rules->timed_types |= instance->watched;
        if (instance->mode->message && !instance->skips_envelopes)
            rules->timed_types |= RANKTAP_MPI_CALL;
    }
}

static void open_account(void) {
    uint64_t pair_ns = clock_pair_ns(runtime.journal.header->rate);
    account.pair_ns = pair_ns ? pair_ns : 1;
    account.started_ns = account.looked_ns = clock_monotonic_ns();
    account.window_ns = SHORTEST_WINDOW_NS;
    account.balance_ns = (int64_t)share_of(ADVANCE_NS, AIMED_AT);
}

static void stop_helper(void) {
    SHARED_STORE(is_stopping, true);
    ticker_stop(&helper);
    SHARED_STORE(is_stopping, false);
    coarse_clock_stop();
}

static void follow_channels(void) {
    stop_helper();
    asked.rules = (struct hot_rules){0};
    asked.millionths = 0;
    for (uint32_t i = 0; i < runtime.channels.count; i++)
        add_wishes(runtime.channels.items[i]);

    if (!clock_uses_counter || !(asked.millionths || asked.rules.spares_short_calls))
        return;

    if (!account.started_ns)
        open_account();
    account.helper_cpu_ns = 0;
    ticker_start(&helper, account.window_ns, 0);
}

void budget_notice_channel(const struct ranktap_channel *channel) {
    if (budget_of(channel->spec) && !clock_uses_counter)
        warn_for_job(channel, "overhead needs the processor's cycle counter, which the kernel does "
                              "not use here, so every call is timed");

    has_ended = false;
    follow_channels();
}

void budget_notice_channel_end(void) {
    if (!has_ended)
        follow_channels();
}

void budget_stop(void) {
    has_ended = true;
    stop_helper();
}
