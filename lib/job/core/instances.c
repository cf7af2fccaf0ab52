#include "job/core/instances.h"

#include "job/core/host.h"
#include "job/core/job_mode.h"
#include "job/core/slots.h"
#include "job/core/topics.h"
#include "spec/registry.h"

#include <limits.h>
#include <stdlib.h>

static void load_plugin(const struct ranktap_channel *channel, const struct mode_options *mode) {
    enum plugin_need need = mode->plugin_need ? mode->plugin_need(channel->spec) : PLUGIN_UNNEEDED;
    struct error error, words;
    if (need == PLUGIN_UNNEEDED || registry_load(mode->name, &error))
        return;

    /* One that was built and will not load means a broken installation. */
    bool is_optional = need == PLUGIN_IF_BUILT && !registry_has(mode->name);
    if (is_optional && !spec_enabled(channel->spec, "diagnose"))
        return;

    error_format(&words, "%s%s", mode->without_plugin ? mode->without_plugin : "", error.text);
    if (is_optional)
        warn_of_unserved(channel, mode->name, words.text);
    else
        warn_for_job(channel, words.text);
}

static void open_mode(struct ranktap_channel *channel, const struct ranktap_mode *mode) {
    struct mode_instance *instance = calloc(1, sizeof *instance);
    if (!instance)
        return;

    *instance = (struct mode_instance){.mode = mode, .channel = channel, .users = 1};
    channel->being_opened = instance;
    bool opened = mode->open(&runtime_host, channel, &instance->state);
    channel->being_opened = NULL;

    struct mode_instance **place = opened ? ARRAY_ADD(channel->instances) : NULL;
    if (place) {
        *place = instance;
        PUBLISH(instance->is_open, true);
        return;
    }

    topics_unsubscribe(instance);
    if (opened)
        slots_release_instance(instance);
    else
        free(instance);
}

/* The lowest order above `done`, or INT_MAX. */
static int next_order(int done) {
    int next = INT_MAX;
    for (const struct job_mode *const *mode = job_modes; *mode; mode++) {
        if ((*mode)->order > done && (*mode)->order < next)
            next = (*mode)->order;
    }
    return next;
}

/* The MPI wrappers time calls inline, so that needs no mode. */
static bool asks_for_mpi_times(const struct spec_channel *spec) {
    return spec_enabled(spec, "profile.mpi") || spec_is_set(spec, "mpi.include") ||
           spec_is_set(spec, "mpi.exclude");
}

void instances_open(struct ranktap_channel *channel) {
    if (asks_for_mpi_times(channel->spec))
        runtime_host.profile_mpi(channel, false);

    for (const struct mode_options *const *mode = catalogue_modes; *mode; mode++)
        load_plugin(channel, *mode);

    for (int order = next_order(INT_MIN); order < INT_MAX; order = next_order(order)) {
        for (const struct job_mode *const *mode = job_modes; *mode; mode++) {
            if ((*mode)->order == order && (*mode)->mode)
                open_mode(channel, (*mode)->mode);
        }
    }

    for (const struct ranktap_mode *const *plugin = registry_modes(NULL); *plugin; plugin++)
        open_mode(channel, *plugin);
}

void instances_end(struct ranktap_channel *channel) {
    for (uint32_t i = 0; i < channel->instances.count; i++) {
        struct mode_instance *instance = channel->instances.items[i];
        topics_unsubscribe(instance);
        instance->ended = true;
        instance->channel = NULL;
        slots_release_instance(instance);
    }

    free(channel->instances.items);
}

void instances_tell_of_mpi(bool started) {
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        for (uint32_t j = 0; j < channel->instances.count; j++) {
            const struct mode_instance *instance = channel->instances.items[j];
            if (instance->mode->mpi_start)
                instance->mode->mpi_start(instance->state, channel, started);
        }
    }
}
