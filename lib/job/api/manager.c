/* cali-manager.h: channels that the program starts, stops and writes. A channel opens at its first
 * start, so a manager that never starts one leaves annotations as cheap as they are with none. */
#include "job/api/api.h"

#include "job/process/signal_stacks.h"
#include "job/session/channels.h"
#include "job/session/lifecycle.h"
#include "job/session/metadata.h"
#include "job/session/output.h"
#include "job/session/output_name.h"
#include "spec/parse.h"
#include "spec/registry.h"

#include <caliper/cali-manager.h>
#include <stdlib.h>

#define SOURCE "ConfigManager"

/* One call of add. */
struct addition {
    struct spec spec;
    const char *text;
    struct addition *next;
};

struct ranktap_manager {
    struct addition *opened, *waiting; /* Oldest first. */
    ARRAY(struct ranktap_channel *) channels;
    ARRAY(struct spec_default) defaults, extras;
    struct arena strings;
    struct error error; /* The first one found. */
};

/* The additions of deleted managers. They are never freed, because a mode may outlive its channel
 * on another thread, and still read its options. */
static struct addition *retired;

static void append(struct addition **list, struct addition *more) {
    while (*list)
        list = &(*list)->next;
    *list = more;
}

/* As runtime_enter; also false for a manager that was deleted, or had no memory. */
static bool enter(const cali_ConfigManager *handle, struct guard *guard) {
    return handle && handle->addr && runtime_enter(guard);
}

static bool enter_to_load(const cali_ConfigManager *handle, struct guard *guard) {
    return handle && handle->addr && runtime_enter_to_load(guard);
}

cali_ConfigManager *cali_ConfigManager_new(cali_ConfigManager *handle) {
    int saved_errno = errno;
    SHARED_STORE(runtime.has_manager, true);
    signal_stacks_want();
    if (handle)
        handle->addr = calloc(1, sizeof *handle->addr);

    errno = saved_errno;
    return handle;
}

void cali_ConfigManager_delete(cali_ConfigManager *handle) {
    struct guard guard;
    if (!enter(handle, &guard))
        return;

    struct ranktap_manager *manager = handle->addr;
    for (uint32_t i = 0; i < manager->channels.count; i++)
        channels_end(manager->channels.items[i], !manager->channels.items[i]->flush_failed);

    append(&manager->opened, retired);
    retired = manager->opened;

    while (manager->waiting) {
        struct addition *unopened = manager->waiting;
        manager->waiting = unopened->next;
        spec_free(&unopened->spec);
        free(unopened);
    }

    free(manager->channels.items);
    free(manager->defaults.items);
    free(manager->extras.items);
    arena_free(&manager->strings);
    free(manager);

    handle->addr = NULL;
    runtime_leave(&guard);
}

void cali_ConfigManager_set_default_parameter_for_config(cali_ConfigManager *handle,
                                                         const char *config, const char *option,
                                                         const char *value) {
    struct guard guard;
    if (!option || !value || !enter(handle, &guard))
        return;

    struct arena *strings = &handle->addr->strings;
    struct spec_default copy = {config ? arena_copy(strings, config) : NULL,
                                arena_copy(strings, option), arena_copy(strings, value)};

    struct spec_default *slot = copy.name && copy.value ? ARRAY_ADD(handle->addr->defaults) : NULL;
    if (slot)
        *slot = copy;

    runtime_leave(&guard);
}

void cali_ConfigManager_set_default_parameter(cali_ConfigManager *handle, const char *option,
                                              const char *value) {
    cali_ConfigManager_set_default_parameter_for_config(handle, NULL, option, value);
}

static void describe_problem(struct error *line, const struct spec_problem *problem) {
    error_format(line, "position %zu: %s", problem->position, problem->text);
}

static bool is_option(const char *name) {
    struct spec trial = {.modes = registry_modes, .allow_no_config = true, .allow_extras = false};
    spec_parse(&trial, name);
    bool known = trial.outer.count > 0;
    spec_free(&trial);
    return known;
}

/* Top-level options are defaults for later strings. */
static void keep_outer_options(struct ranktap_manager *manager, const struct spec *spec) {
    for (uint32_t i = 0; !spec->syntax_error && i < spec->outer.count; i++) {
        struct spec_default *slot = is_option(spec->outer.items[i].name)
                                        ? ARRAY_ADD(manager->defaults)
                                        : ARRAY_ADD(manager->extras);
        if (slot)
            *slot = spec->outer.items[i];
    }
}

static void keep_first_error(struct ranktap_manager *manager, const struct spec *spec) {
    for (uint32_t i = 0; !manager->error.text[0] && i < spec->problems.count; i++) {
        enum spec_fault fault = spec->problems.items[i].fault;
        if (fault == SPEC_SYNTAX || fault == SPEC_MISTAKE)
            describe_problem(&manager->error, &spec->problems.items[i]);
    }
}

static void add(cali_ConfigManager *handle, const char *text, bool allow_extras) {
    struct guard guard;
    if (!text || !enter_to_load(handle, &guard))
        return;

    struct ranktap_manager *manager = handle->addr;
    struct addition *added = calloc(1, sizeof *added);
    if (added) {
        struct spec *spec = &added->spec;
        *spec = (struct spec){.modes = registry_modes,
                              .defaults = manager->defaults.items,
                              .default_count = manager->defaults.count,
                              .allow_no_config = true,
                              .allow_extras = allow_extras};
        spec_parse(spec, text);
        added->text = arena_copy(&spec->strings, text);

        keep_first_error(manager, spec);
        keep_outer_options(manager, spec);
        append(&manager->waiting, added);
    }

    runtime_leave(&guard);
}

void cali_ConfigManager_add(cali_ConfigManager *handle, const char *text) {
    add(handle, text, false);
}

void ranktap_manager_add_with_extras(cali_ConfigManager *handle, const char *text) {
    add(handle, text, true);
}

bool ranktap_manager_extra(cali_ConfigManager *handle, size_t index, const char **name,
                           const char **value) {
    if (!handle || !handle->addr || index >= handle->addr->extras.count)
        return false;

    *name = handle->addr->extras.items[index].name;
    *value = handle->addr->extras.items[index].value;
    return true;
}

const char *ranktap_manager_message(cali_ConfigManager *handle) {
    return handle && handle->addr ? handle->addr->error.text : "";
}

bool cali_ConfigManager_error(cali_ConfigManager *handle) {
    return *ranktap_manager_message(handle);
}

static void open_channels(struct ranktap_manager *manager, const struct addition *added) {
    const struct spec *spec = &added->spec;
    for (uint32_t i = 0; i < spec->channels.count; i++) {
        struct ranktap_channel *channel = channels_open(&spec->channels.items[i], false);
        if (!channel)
            continue;

        struct ranktap_channel **slot = ARRAY_ADD(manager->channels);
        if (!slot) {
            channels_end(channel, true);
            continue;
        }

        *slot = channel;
        metadata_note_config(channel, added->text);
        lifecycle_tell_problems(spec, SOURCE, channel);
        api_note_unserved();
        lifecycle_channel_opened(channel);
    }

    /* The problems of a string that gave no channel are only printed. They do not affect the
     * channels of other strings, so they go in no profile. */
    for (uint32_t i = 0; !spec->channels.count && i < spec->problems.count; i++) {
        struct error problem, line;
        describe_problem(&problem, &spec->problems.items[i]);
        error_format(&line, SOURCE ", %s%s", problem.text,
                     spec->syntax_error ? ". Nothing of that string is used" : "");
        runtime_say_now(line.text);
    }
}

static void set_started(const struct ranktap_manager *manager, bool started) {
    for (uint32_t i = 0; i < manager->channels.count; i++)
        channels_set_started(manager->channels.items[i], started);
}

void cali_ConfigManager_start(cali_ConfigManager *handle) {
    struct guard guard;
    if (!handle || !handle->addr)
        return;

    if (!(handle->addr->waiting ? enter_to_load(handle, &guard) : enter(handle, &guard)))
        return;

    struct ranktap_manager *manager = handle->addr;
    lifecycle_configure();

    for (const struct addition *added = manager->waiting; added; added = added->next)
        open_channels(manager, added);

    append(&manager->opened, manager->waiting);
    manager->waiting = NULL;

    for (uint32_t i = 0; i < manager->channels.count; i++)
        manager->channels.items[i]->flushed = false;

    set_started(manager, true);
    runtime_leave(&guard);
}

void cali_ConfigManager_stop(cali_ConfigManager *handle) {
    struct guard guard;
    if (!enter(handle, &guard))
        return;

    set_started(handle->addr, false);
    runtime_leave(&guard);
}

/* Recording pauses meanwhile, so that waiting for the merge is in no profile's times. */
void cali_ConfigManager_flush(cali_ConfigManager *handle) {
    struct guard guard;
    if (!enter(handle, &guard))
        return;

    const struct ranktap_manager *manager = handle->addr;
    bool started = manager->channels.count && manager->channels.items[0]->started;
    set_started(manager, false);

    for (uint32_t i = 0; i < manager->channels.count; i++) {
        struct ranktap_channel *channel = manager->channels.items[i];
        if (runtime.phase == JOB_APART && !spec_is_set(channel->spec, "output"))
            output_name_choose(channel); /* The ranks need a name that they agree on. */
        channel->flush_failed = !output_flush(channel);
    }

    /* The journals of one run are recognised by their overlapping times. */
    if (manager->channels.count)
        journal_touch(&runtime.journal);

    set_started(manager, started);
    runtime_leave(&guard);
}
