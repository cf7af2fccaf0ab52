#include "modes/sampling/job/sampler.h"

#include "base/clock.h"
#include "job/core/channel.h"
#include "job/process/fatal_signals.h"
#include "job/process/signal_stacks.h"
#include "os/ticker.h"
#include "os/unwind.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { SAMPLES_PER_DRAIN = 20, LEAST_DRAIN_NS = 10000000, MOST_DRAIN_NS = 100000000 };

/* Only the shared library defines it. */
extern const bool thread_wrappers_exist __attribute__((weak, visibility("hidden")));

struct listener {
    void (*take)(void *state, const struct ranktap_sample *sample);
    void *state;
};

static struct {
    pthread_mutex_t lock;              /* For the listeners. Taken after the runtime's. */
    ARRAY(struct listener) listeners;  /* Of the channels that are started. */
    struct sampling_settings settings; /* The period is 0 until a channel has asked. */
    bool running;
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void tell_listeners(const struct ranktap_sample *sample) {
    for (uint32_t i = 0; i < sampler.listeners.count; i++)
        sampler.listeners.items[i].take(sampler.listeners.items[i].state, sample);
}

void sampler_drain(void) {
    pthread_mutex_lock(&sampler.lock);
    sampled_threads_drain(tell_listeners);
    pthread_mutex_unlock(&sampler.lock);
}

static bool drain(void) {
    sampler_drain();
    return true;
}

static struct ticker watcher = {.tick = sampled_threads_watch},
                     drainer = {.tick = drain, .companion = &watcher};

void sampler_add_listener(struct ranktap_channel *channel,
                          void (*take)(void *state, const struct ranktap_sample *sample)) {
    if (channel->being_opened)
        channel->being_opened->take_sample = take;
}

static void add_listeners(const struct ranktap_channel *channel) {
    for (uint32_t i = 0; i < channel->instances.count; i++) {
        const struct mode_instance *instance = channel->instances.items[i];
        struct listener *listener = instance->take_sample ? ARRAY_ADD(sampler.listeners) : NULL;
        if (listener)
            *listener = (struct listener){instance->take_sample, instance->state};
    }
}

/* Returns whether any channel wants samples now. */
static bool list_listeners(void) {
    bool wanted = false;

    pthread_mutex_lock(&sampler.lock);
    sampler.listeners.count = 0;
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        const struct ranktap_channel *channel = runtime.channels.items[i];
        if (channel->samples && channel->started) {
            wanted = true;
            add_listeners(channel);
        }
    }
    pthread_mutex_unlock(&sampler.lock);
    return wanted;
}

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

void sampler_update(void) {
    if (!sampler.settings.period_ns)
        return;

    sampler_drain();
    bool wanted = list_listeners();
    if (wanted && !sampler.running)
        start();
    if (!wanted && sampler.running)
        stop();
    sampler.running = wanted;

    sampled_threads_expect_mpi(runtime.mpi_is_live && runtime.phase == JOB_NONE);
}

void sampler_notice_channel(struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    if (!spec_enabled(spec, "sampling"))
        return;
    if (!UNWIND_WORKS) {
        warn_for_job(channel, "sampling is off: it needs " UNWIND_NEEDS);
        return;
    }

    struct sampling_settings asked = {
        .period_ns = NS_PER_SECOND / strtoul(spec_value(spec, "sample.frequency"), NULL, 10),
        .wall_clock = strcasecmp(spec_value(spec, "sample.clock"), "wall") == 0,
        .main_thread_only = spec_enabled(spec, "main_thread_only"),
        .told_of_threads = &thread_wrappers_exist && fatal_signals_wrappers_in_force()};
    if (!sampler.settings.period_ns) {
        sampler.settings = asked;
    } else if (asked.period_ns != sampler.settings.period_ns ||
               asked.wall_clock != sampler.settings.wall_clock ||
               asked.main_thread_only != sampler.settings.main_thread_only) {
        warn_for_job(channel, "configs share one sampler, so the first one's sample.frequency, "
                              "sample.clock and main_thread_only hold");
    }

    channel->samples = true;
    char digits[24];
    snprintf(digits, sizeof digits, "%llu", (unsigned long long)sampler.settings.period_ns);
    runtime_note(channel, "sampling", digits, spec_value(spec, "callpath"),
                 spec_value(spec, "source.function"), spec_value(spec, "source.module"),
                 spec_value(spec, "source.location"),
                 strcmp(spec->config->name, "sample-profile") == 0 ? "true" : "false", NULL);
    snprintf(digits, sizeof digits, "%llu",
             (unsigned long long)(NS_PER_SECOND / sampler.settings.period_ns));
    runtime_note(channel, "global", "ranktap.sample.frequency", digits, "2", NULL);
    runtime_note(channel, "global", "ranktap.sample.clock",
                 sampler.settings.wall_clock ? "wall" : "cpu", "0", NULL);
}
