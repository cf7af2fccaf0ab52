/* cali-manager.h: making a manager, and adding strings and definitions to it. */
#include "job/api/manager.h"

#include "base/words.h"
#include "job/process/signal_stacks.h"
#include "job/session/channels.h"
#include "spec/parse.h"
#include "spec/registry.h"

#include <stdlib.h>

/* The additions of deleted managers. They are never freed, because a mode may outlive its channel
 * on another thread, and still read its options. */
static struct addition *retired;

static void append(struct addition **list, struct addition *more) {
    while (*list)
        list = &(*list)->next;
    *list = more;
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

static void free_additions(struct addition *added) {
    while (added) {
        struct addition *next = added->next;
        spec_free(&added->spec);
        free(added);
        added = next;
    }
}

void cali_ConfigManager_delete(cali_ConfigManager *handle) {
    struct guard guard;
    if (!manager_enter(handle, &guard))
        return;

    struct ranktap_manager *manager = handle->addr;
    bool has_started = false;

    for (uint32_t i = 0; i < manager->channels.count; i++) {
        struct ranktap_channel *channel = manager->channels.items[i].open;
        if (channel)
            channels_end(channel, !channel->flush_failed);
        has_started |= manager->channels.items[i].was_tried;
    }

    if (has_started) {
        append(&manager->additions, retired);
        retired = manager->additions;
    } else {
        free_additions(manager->additions);
    }

    text_free(&manager->answer);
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
    if (!option || !value || !manager_enter(handle, &guard))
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

/* For a string that has all that the manager was told so far. */
static struct spec new_spec(const struct ranktap_manager *manager, bool allow_extras) {
    return (struct spec){.modes = registry_modes,
                         .defaults = manager->defaults.items,
                         .default_count = manager->defaults.count,
                         .definitions = manager->definitions,
                         .allow_no_config = true,
                         .allow_extras = allow_extras};
}

static bool is_option(const struct ranktap_manager *manager, const char *name) {
    struct spec trial = new_spec(manager, false);
    spec_parse(&trial, name);
    bool known = trial.outer.count > 0;
    spec_free(&trial);
    return known;
}

/* Top-level options are defaults for later strings. */
static void keep_outer_options(struct ranktap_manager *manager, const struct spec *spec) {
    for (uint32_t i = 0; !spec->syntax_error && i < spec->outer.count; i++) {
        struct spec_default *slot = is_option(manager, spec->outer.items[i].name)
                                        ? ARRAY_ADD(manager->defaults)
                                        : ARRAY_ADD(manager->extras);
        if (slot)
            *slot = spec->outer.items[i];
    }
}

/* Leaves an earlier error as it is. */
static void keep_first_error(struct error *error, const struct spec *spec) {
    for (uint32_t i = 0; !error->text[0] && i < spec->problems.count; i++) {
        enum spec_fault fault = spec->problems.items[i].fault;
        if (fault == SPEC_SYNTAX || fault == SPEC_MISTAKE)
            manager_describe_problem(error, &spec->problems.items[i]);
    }
}

static void keep_addition(struct ranktap_manager *manager, struct addition *added) {
    const struct spec *spec = &added->spec;
    manager->definitions = spec->definitions;
    keep_first_error(&manager->error, spec);
    keep_outer_options(manager, spec);
    append(&manager->additions, added);

    for (uint32_t i = 0; i < spec->channels.count; i++) {
        struct managed_channel *slot = ARRAY_ADD(manager->channels);
        if (slot)
            *slot = (struct managed_channel){.source = added, .spec = &spec->channels.items[i]};
    }
}

static void add(cali_ConfigManager *handle, const char *text, bool allow_extras) {
    struct guard guard;
    if (!text || !manager_enter_to_load(handle, &guard))
        return;

    struct addition *added = calloc(1, sizeof *added);
    if (added) {
        added->spec = new_spec(handle->addr, allow_extras);
        spec_parse(&added->spec, text);
        added->text = arena_copy(&added->spec.strings, text);
        keep_addition(handle->addr, added);
    }

    runtime_leave(&guard);
}

static void add_mistake(struct spec *spec, const char *call, const char *reason) {
    struct error words;
    error_format(&words, "%s: %s", call, reason);

    const char *text = arena_copy(&spec->strings, words.text);
    struct spec_problem *slot = text ? ARRAY_ADD(spec->problems) : NULL;
    if (slot)
        *slot = (struct spec_problem){SPEC_MISTAKE, 0, text};
}

static void define(cali_ConfigManager *handle, const char *call, definitions_adder *adder,
                   const char *text) {
    struct guard guard;
    if (!text || !manager_enter(handle, &guard))
        return;

    struct addition *added = calloc(1, sizeof *added);
    if (added) {
        struct spec *spec = &added->spec;
        struct error error;
        *spec = new_spec(handle->addr, false);

        const struct json_tree *json = json_tree_read(text, &spec->strings, &error);
        if (!json || !adder(&spec->definitions, json, &spec->strings, &error))
            add_mistake(spec, call, error.text);
        keep_addition(handle->addr, added);
    }

    runtime_leave(&guard);
}

void cali_ConfigManager_add_option_spec(cali_ConfigManager *handle, const char *json) {
    define(handle, "add_option_spec", definitions_add_options, json);
}

void cali_ConfigManager_add_config_spec(cali_ConfigManager *handle, const char *json) {
    define(handle, "add_config_spec", definitions_add_configs, json);
}

void ranktap_manager_load(cali_ConfigManager *handle, const char *path) {
    struct text item = {0};
    int saved_errno = errno;

    text_add(&item, "load(");
    words_add_quoted(&item, path ? path : "");
    text_add_char(&item, ')');
    add(handle, text_string(&item), false);

    text_free(&item);
    errno = saved_errno;
}

const char *ranktap_manager_check(cali_ConfigManager *handle, const char *text, bool allow_extras) {
    struct guard guard;
    if (!text || !manager_enter_to_load(handle, &guard))
        return "";

    struct ranktap_manager *manager = handle->addr;
    struct spec trial = new_spec(manager, allow_extras);
    struct error error = {""};
    spec_parse(&trial, text);
    keep_first_error(&error, &trial);
    spec_free(&trial);

    text_truncate(&manager->answer, 0);
    text_add(&manager->answer, error.text);
    runtime_leave(&guard);
    return text_string(&manager->answer);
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

void cali_ConfigManager_error_msg_bufferify(cali_ConfigManager *handle,
                                            cali_SHROUD_array *message) {
    int saved_errno = errno;
    char *copy = strdup(ranktap_manager_message(handle));

    *message = (cali_SHROUD_array){.cxx = {copy}, .addr.ccharp = copy ? copy : "", .size = 1};
    message->elem_len = strlen(message->addr.ccharp);
    errno = saved_errno;
}

void cali_SHROUD_memory_destructor(cali_SHROUD_capsule_data *memory) {
    free(memory->addr);
    memory->addr = NULL;
}
