#include "modes/sampling/job/sampler.h"

#include "base/clock.h"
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

/* Only the shared library defines it. */
extern const bool thread_wrappers_exist __attribute__((weak, visibility("hidden")));

static struct {
    pthread_mutex_t lock; /* For draining, and for the channels. Taken after the runtime's. */
    ARRAY(const struct ranktap_channel *) started;
    struct sampling_settings settings; /* Those of the oldest channel that samples. */
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void publish(const struct ranktap_sample *sample) {
    for (uint32_t i = 0; i < sampler.started.count; i++)
        topics_publish(sampler.started.items[i], TOPIC_SAMPLES, sample);
}

void sampler_drain(void) {
    pthread_mutex_lock(&sampler.lock);
    sampled_threads_drain(publish);
    pthread_mutex_unlock(&sampler.lock);
}

static bool drain(void) {
    sampler_drain();
    return true;
}

static struct ticker watcher = {.tick = sampled_threads_watch},
                     drainer = {.tick = drain, .companion = &watcher};

static void start(void) {
    uint64_t drain_ns = sampler.settings.period_ns * SAMPLES_PER_DRAIN, watch_ns = 0;
    if (drain_ns < LEAST_DRAIN_NS)
        drain_ns = LEAST_DRAIN_NS;
    if (drain_ns > MOST_DRAIN_NS)
        drain_ns = MOST_DRAIN_NS;

    if (sampler.settings.wall_clock)
        watch_ns = sampler.settings.period_ns;
    else if (!sampler.settings.told_of_threads)
        watch_ns = drain_ns;

    signal_stacks_want();
    ticker_start(&drainer, drain_ns, watch_ns);
    if (!drainer.running || !sampled_threads_start(&sampler.settings))
        warn_for_rank(NULL, "nothing is sampled: no thread or no signal could be had for it");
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
    char digits[24];

    snprintf(digits, sizeof digits, "%llu", (unsigned long long)sampler.settings.period_ns);
    runtime_note(channel, "sampling", digits, spec_value(spec, "callpath"),
                 spec_value(spec, "source.function"), spec_value(spec, "source.module"),
                 spec_value(spec, "source.location"), in_tree ? "true" : "false", NULL);

    snprintf(digits, sizeof digits, "%llu",
             (unsigned long long)(NS_PER_SECOND / sampler.settings.period_ns));
    runtime_note(channel, "global", "ranktap.sample.frequency", digits, "2", NULL);
    runtime_note(channel, "global", "ranktap.sample.clock",
                 sampler.settings.wall_clock ? "wall" : "cpu", "0", NULL);
}

static bool another_channel_samples(const struct ranktap_channel *channel) {
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        const struct ranktap_channel *other = runtime.channels.items[i];
        if (other != channel && spec_enabled(other->spec, "sampling"))
            return true;
    }
    return false;
}

bool sampler_open(const struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    if (!UNWIND_WORKS) {
        warn_of_unserved(channel, "sampling", "sampling is off: it needs " UNWIND_NEEDS);
        return false;
    }

    struct sampling_settings asked = {
        .period_ns = NS_PER_SECOND / strtoul(spec_value(spec, "sample.frequency"), NULL, 10),
        .wall_clock = strcasecmp(spec_value(spec, "sample.clock"), "wall") == 0,
        .main_thread_only = spec_enabled(spec, "main_thread_only"),
        .told_of_threads = &thread_wrappers_exist && fatal_signals_wrappers_in_force()};

    if (!another_channel_samples(channel)) {
        sampler.settings = asked;
    } else if (asked.period_ns != sampler.settings.period_ns ||
               asked.wall_clock != sampler.settings.wall_clock ||
               asked.main_thread_only != sampler.settings.main_thread_only) {
        warn_for_job(channel, "configs share one sampler, so the first one's sample.frequency, "
                              "sample.clock and main_thread_only hold");
    }

    note_settings(channel);
    return true;
}
