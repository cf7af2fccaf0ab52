#include "modes/sampling/job/sampler.h"

#include "base/clock.h"
#include "job/core/budget.h"
#include "job/core/runtime.h"
#include "job/core/topics.h"
#include "job/process/fatal_signals.h"
#include "job/process/signal_stacks.h"
#include "modes/sampling/job/sampled_threads.h"
#include "os/ticker.h"
#include "os/unwind.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { SAMPLES_PER_DRAIN = 20, LEAST_DRAIN_NS = 10000000, MOST_DRAIN_NS = 100000000 };
enum { MOST_DOUBLINGS = 4 };

/* Only the shared library defines it. */
extern const bool thread_wrappers_exist __attribute__((weak, visibility("hidden")));

/* Only a program that was built with ThreadSanitizer has it. */
extern void __tsan_init(void) __attribute__((weak, visibility("default"))); /* NOLINT */

static const char *const clock_names[] = {
    [SAMPLE_CPU] = "cpu", [SAMPLE_WALL] = "wall", [SAMPLE_MIXED] = "mixed"};

static struct {
    pthread_mutex_t lock; /* For draining, and for the channels. Taken after the runtime's. */
    ARRAY(const struct ranktap_channel *) started;
    struct sampling_settings settings; /* Those of the oldest channel that asked for any. */
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void publish(const struct ranktap_sample *sample) {
    for (uint32_t i = 0; i < sampler.started.count; i++)
        topics_publish(sampler.started.items[i], TOPIC_SAMPLES, sample);
}

static bool drain(void) {
    pthread_mutex_lock(&sampler.lock);
    sampled_threads_drain(publish);
    pthread_mutex_unlock(&sampler.lock);
    return true;
}

void sampler_drain(void) {
    sampled_threads_count_rest();
    drain();
}

static bool watch(void);
static bool drain_regularly(void);

static struct ticker watcher = {.tick = watch};
static struct ticker drainer = {.tick = drain_regularly, .companion = &watcher};

static bool drain_regularly(void) {
    if (sampler.settings.schedule.slows_down) {
        bool is_slow = sample_schedule_period_ns() * SAMPLES_PER_DRAIN >= TICKER_BEAT_NS;
        drainer.period_ns = is_slow ? ticker_until_beat() : ticker_until_half_beat();
    }
    return drain();
}

/* The watcher is there to find waits. While the program has next to none, it looks ever less often,
 * which spares most of its cost. */
static bool watch(void) {
    static unsigned doublings;

    bool is_needed = sampled_threads_watch();
    if (is_needed || !sampler.settings.schedule.slows_down)
        doublings = 0;
    else if (doublings < MOST_DOUBLINGS)
        doublings++;

    if (sampler.settings.schedule.kind == SAMPLE_MIXED)
        watcher.period_ns = sample_schedule_draw(doublings);
    if (doublings && sample_schedule_period_ns() << doublings > TICKER_BEAT_NS / 2)
        watcher.period_ns = ticker_until_beat();
    return true;
}

static void start(void) {
    const struct sample_schedule *schedule = &sampler.settings.schedule;
    uint64_t drain_ns = schedule->period_ns * SAMPLES_PER_DRAIN, watch_ns = 0;
    if (drain_ns < LEAST_DRAIN_NS)
        drain_ns = LEAST_DRAIN_NS;
    if (drain_ns > MOST_DRAIN_NS)
        drain_ns = MOST_DRAIN_NS;

    if (schedule->kind != SAMPLE_CPU)
        watch_ns = schedule->period_ns;
    else if (!sampler.settings.told_of_threads)
        watch_ns = drain_ns;

    signal_stacks_want();
    sample_schedule_start(schedule);
    ticker_start(&drainer, drain_ns, watch_ns);
    if (!drainer.running || !sampled_threads_start(&sampler.settings))
        sampled_threads_warn(&sampler.settings,
                             "nothing is sampled: no thread or no signal could be had for it");
}

static void stop(void) {
    sampled_threads_stop();
    ticker_stop(&drainer);
}

static void list_channel(const struct ranktap_channel *channel, bool started) {
    pthread_mutex_lock(&sampler.lock);
    for (uint32_t i = sampler.started.count; i-- > 0;) {
        if (sampler.started.items[i] == channel)
            sampler.started.items[i] = sampler.started.items[--sampler.started.count];
    }

    const struct ranktap_channel **place = started ? ARRAY_ADD(sampler.started) : NULL;
    if (place)
        *place = channel;
    pthread_mutex_unlock(&sampler.lock);
}

void sampler_notice_mpi(void) {
    sampled_threads_expect_mpi(runtime.mpi_is_live && runtime.phase == JOB_NONE);
}

void sampler_set_started(const struct ranktap_channel *channel, bool started) {
    bool was_running = sampler.started.count > 0;
    sampler_drain(); /* Samples taken so far go to the channels that were started until now. */
    list_channel(channel, started);

    if (sampler.started.count && !was_running)
        start();
    if (!sampler.started.count && was_running)
        stop();
    sampler_notice_mpi();
}

static void note_settings(const struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    bool in_tree = strcmp(spec->config->name, "sample-profile") == 0;
    const struct sample_schedule *schedule = &sampler.settings.schedule;
    char digits[24];

    snprintf(digits, sizeof digits, "%llu", (unsigned long long)schedule->period_ns);
    runtime_note(channel, "sampling", digits, spec_value(spec, "callpath"),
                 spec_value(spec, "source.function"), spec_value(spec, "source.module"),
                 spec_value(spec, "source.location"), in_tree ? "true" : "false", NULL);

    snprintf(digits, sizeof digits, "%llu",
             (unsigned long long)(NS_PER_SECOND / schedule->period_ns));
    if (!schedule->slows_down)
        runtime_note(channel, "global", "ranktap.sample.frequency", digits, "2", NULL);
    runtime_note(channel, "global", "ranktap.sample.clock", clock_names[schedule->kind], "0", NULL);
}

static bool another_channel_samples(const struct ranktap_channel *channel) {
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        const struct ranktap_channel *other = runtime.channels.items[i];
        if (other != channel && spec_enabled(other->spec, "sampling"))
            return true;
    }
    return false;
}

static bool leaves_it_to_diagnose(const struct spec_channel *spec) {
    return spec_enabled(spec, "diagnose") && !spec_is_set(spec, "sampling") &&
           !spec_is_set(spec, "sample.frequency") && !spec_is_set(spec, "sample.clock") &&
           !spec_enabled(spec, "main_thread_only");
}

static struct sampling_settings read_settings(const struct spec_channel *spec) {
    struct sample_schedule schedule = {
        .period_ns = NS_PER_SECOND / strtoul(spec_value(spec, "sample.frequency"), NULL, 10)};
    for (size_t i = 0; i < COUNT_OF(clock_names); i++) {
        if (strcasecmp(spec_value(spec, "sample.clock"), clock_names[i]) == 0)
            schedule.kind = (enum sample_clock_kind)i;
    }
    schedule.slows_down = schedule.kind == SAMPLE_MIXED && !spec_is_set(spec, "sample.frequency");
    schedule.budget = budget_of(spec);

    return (struct sampling_settings){.schedule = schedule,
                                      .main_thread_only = spec_enabled(spec, "main_thread_only"),
                                      .is_default = leaves_it_to_diagnose(spec),
                                      .told_of_threads = &thread_wrappers_exist &&
                                                         fatal_signals_wrappers_in_force()};
}

static bool are_in_force(const struct sampling_settings *asked) {
    const struct sampling_settings *settings = &sampler.settings;
    return asked->schedule.kind == settings->schedule.kind &&
           asked->schedule.period_ns == settings->schedule.period_ns &&
           asked->schedule.slows_down == settings->schedule.slows_down &&
           asked->main_thread_only == settings->main_thread_only;
}

/* The settings of `diagnose` give way to those that a config asks for, even in mid-run. */
static void replace_settings(const struct sampling_settings *asked) {
    if (sampler.started.count)
        stop();

    sampler.settings = *asked;
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (spec_enabled(runtime.channels.items[i]->spec, "sampling"))
            note_settings(runtime.channels.items[i]);
    }

    if (sampler.started.count)
        start();
}

/* The sanitizer sees our calls of libc but not our atomics, and does not know of our signal. It
 * would report races that do not exist, and may crash in the handler. */
static bool program_has_thread_sanitizer(void) {
#ifdef __SANITIZE_THREAD__
    return false;
#else
    return __tsan_init != NULL;
#endif
}

bool sampler_open(const struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    if (!UNWIND_WORKS) {
        warn_of_unserved(channel, "sampling", "sampling is off: it needs " UNWIND_NEEDS);
        return false;
    }

    if (program_has_thread_sanitizer()) {
        warn_of_unserved(channel, "sampling", "sampling is off: the program uses ThreadSanitizer");
        return false;
    }

    struct sampling_settings asked = read_settings(spec);

    if (!another_channel_samples(channel)) {
        sampler.settings = asked;
    } else if (!asked.is_default && sampler.settings.is_default) {
        replace_settings(&asked);
    } else if (!asked.is_default && !are_in_force(&asked)) {
        warn_for_job(channel, "configs share one sampler, so the first one's sample.frequency, "
                              "sample.clock and main_thread_only hold");
    }

    note_settings(channel);
    return true;
}
