/* cali-manager.h: starting, stopping and writing. A channel opens at its first start, so a manager
 * that never starts one leaves annotations as cheap as they are with none. */
#include "job/api/manager.h"

#include "job/api/api.h"
#include "job/session/channels.h"
#include "job/session/lifecycle.h"
#include "job/session/metadata.h"
#include "job/session/output.h"
#include "job/session/output_name.h"
#include "job/session/output_write.h"

/* Stands for an index, where a call is for the whole manager. */
#define ALL_CHANNELS SIZE_MAX

static bool is_chosen(size_t index, size_t chosen) {
    return chosen == ALL_CHANNELS || index == chosen;
}

static void open_channel(struct managed_channel *managed) {
    managed->was_tried = true;
    managed->open = channels_open(managed->spec, false);
    if (!managed->open)
        return;

    metadata_note_config(managed->open, managed->source->text);
    lifecycle_tell_problems(&managed->source->spec, MANAGER_SOURCE, managed->open);
    api_note_unserved();
    lifecycle_channel_opened(managed->open);
}

/* The problems of a string that gave no channel are only printed. They do not affect the channels
 * of other strings, so they go in no profile. */
static void tell_of_idle_additions(struct ranktap_manager *manager) {
    for (struct addition *added = manager->additions; added; added = added->next) {
        const struct spec *spec = &added->spec;
        if (spec->channels.count || added->is_told)
            continue;

        for (uint32_t i = 0; i < spec->problems.count; i++) {
            struct error problem, line;
            manager_describe_problem(&problem, &spec->problems.items[i]);
            error_format(&line, MANAGER_SOURCE ", %s%s", problem.text,
                         spec->syntax_error ? ". Nothing of that string is used" : "");
            runtime_say_now(line.text);
        }
        added->is_told = true;
    }
}

static bool has_untried_channel(const struct ranktap_manager *manager) {
    for (uint32_t i = 0; i < manager->channels.count; i++) {
        if (!manager->channels.items[i].was_tried)
            return true;
    }
    return false;
}

static void set_started(const struct ranktap_manager *manager, size_t chosen, bool started) {
    for (uint32_t i = 0; i < manager->channels.count; i++) {
        struct ranktap_channel *channel = manager->channels.items[i].open;
        if (!channel || !is_chosen(i, chosen))
            continue;

        channel->flushed &= !started;
        channels_set_started(channel, started);
    }
}

void ranktap_manager_start_channel(cali_ConfigManager *handle, size_t chosen) {
    struct guard guard;
    if (!handle || !handle->addr)
        return;

    struct ranktap_manager *manager = handle->addr;
    if (!(has_untried_channel(manager) ? runtime_enter_to_load(&guard) : runtime_enter(&guard)))
        return;

    lifecycle_configure();
    tell_of_idle_additions(manager);

    for (uint32_t i = 0; i < manager->channels.count; i++) {
        if (is_chosen(i, chosen) && !manager->channels.items[i].was_tried)
            open_channel(&manager->channels.items[i]);
    }

    set_started(manager, chosen, true);
    runtime_leave(&guard);
}

void ranktap_manager_stop_channel(cali_ConfigManager *handle, size_t chosen) {
    struct guard guard;
    if (!manager_enter(handle, &guard))
        return;

    set_started(handle->addr, chosen, false);
    runtime_leave(&guard);
}

static void flush_channel(struct ranktap_channel *channel, int descriptor) {
    if (runtime.phase == JOB_APART && !spec_is_set(channel->spec, "output"))
        output_name_choose(channel); /* The ranks need a name that they agree on. */

    if (descriptor >= 0)
        output_write_redirect(channel, descriptor);
    channel->flush_failed = !output_flush(channel);
    if (descriptor >= 0)
        output_write_redirect(NULL, -1);

    /* The journals of one run are recognised by their overlapping times. */
    journal_touch(&runtime.journal);
}

/* Recording pauses meanwhile, so that waiting for the merge is in no profile's times. */
void ranktap_manager_flush_channel(cali_ConfigManager *handle, size_t chosen, int descriptor) {
    struct guard guard;
    if (!manager_enter(handle, &guard))
        return;

    struct managed_channel *channels = handle->addr->channels.items;
    uint32_t count = handle->addr->channels.count;
    for (uint32_t i = 0; i < count; i++)
        channels[i].resumes = channels[i].open && channels[i].open->started;
    set_started(handle->addr, ALL_CHANNELS, false);

    for (uint32_t i = 0; i < count; i++) {
        if (channels[i].open && is_chosen(i, chosen))
            flush_channel(channels[i].open, descriptor);
    }

    for (uint32_t i = 0; i < count; i++) {
        if (channels[i].resumes)
            channels_set_started(channels[i].open, true);
    }
    runtime_leave(&guard);
}

void cali_ConfigManager_start(cali_ConfigManager *handle) {
    ranktap_manager_start_channel(handle, ALL_CHANNELS);
}

void cali_ConfigManager_stop(cali_ConfigManager *handle) {
    ranktap_manager_stop_channel(handle, ALL_CHANNELS);
}

void cali_ConfigManager_flush(cali_ConfigManager *handle) {
    ranktap_manager_flush_channel(handle, ALL_CHANNELS, -1);
}

static const struct managed_channel *channel_at(const cali_ConfigManager *handle, size_t index) {
    bool exists = handle && handle->addr && index < handle->addr->channels.count;
    return exists ? &handle->addr->channels.items[index] : NULL;
}

const char *ranktap_manager_channel_name(cali_ConfigManager *handle, size_t index) {
    const struct managed_channel *managed = channel_at(handle, index);
    if (!managed)
        return NULL;

    const struct spec_channel *spec = managed->spec;
    if (spec->defined)
        return spec->defined->name;
    return spec->by_other_name ? spec->config->other_name : spec->config->name;
}

bool ranktap_manager_channel_is_active(cali_ConfigManager *handle, size_t index) {
    const struct managed_channel *managed = channel_at(handle, index);
    return managed && managed->open && managed->open->started;
}
