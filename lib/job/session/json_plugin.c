#include "job/session/json_plugin.h"

#include "base/secrets.h"
#include "job/core/runtime.h"
#include "job/session/json/json.h"
#include "job/session/metadata.h"
#include "job/session/origin.h"
#include "profile/packed.h"
#include "spec/outputs.h"
#include "spec/registry.h"

#include <strings.h>

static struct error load_error;

static const struct json_plugin *load(void) {
    static const struct json_plugin *plugin;
    static bool tried;
    if (!tried)
        plugin = registry_load_table("json", "ranktap_json", &load_error);

    tried = true;
    return plugin;
}

void json_plugin_check(const struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    struct error message;

    bool has_files = false;
    for (uint32_t i = 0; i < spec->metadata.count; i++)
        has_files |= spec->metadata.items[i].file != NULL;

    if (has_files && !load()) {
        error_format(&message, "metadata(file=...) is ignored: %s", load_error.text);
        warn_for_job(channel, message.text);
    }

    /* Caliper's format "hatchet" once meant json-split and now means cali, so for that one the
     * output's name decides whether JSON is wanted. */
    if (outputs_wants_json(spec) && !load()) {
        error_format(&message, "output.format is ignored, and the profile is written as .cali: %s",
                     load_error.text);
        warn_for_job(channel, message.text);
    }
}

file_writer *json_plugin_writer(const struct spec_channel *spec) {
    const struct json_plugin *plugin = outputs_wants_json(spec) ? load() : NULL;
    if (!plugin)
        return NULL;

    return strcasecmp(spec_value(spec, "output.format"), "json") == 0 ? plugin->write_records
                                                                      : plugin->write_split;
}

/* Copies the metadata into the journal, so that a run which is killed still has it. */
static void note_metadata(const struct ranktap_channel *channel, const struct profile *found) {
    for (uint32_t i = 0; i < found->globals.count; i++) {
        struct text row = {0};
        packed_write_global(&row, &found->globals.items[i]);
        runtime_add_note(channel, &row);
    }

    /* Not warn_for_job: under RANKTAP_STRICT that would stop this rank alone. */
    for (uint32_t i = 0; i < found->warnings.count; i++) {
        struct text masked = {0};
        secrets_add_masked(&masked, found->warnings.items[i].text);

        const char *text = text_string(&masked);
        runtime_note(channel, "warning", "0", "0", text, NULL);
        if (runtime_first_mention(text) && runtime_is_leader())
            message_print("%s", text);
        text_free(&masked);
    }
}

void json_plugin_read_metadata(struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    if (channel->from_files || !spec->metadata.count)
        return;

    channel->from_files = profile_new();
    if (!channel->from_files)
        return;

    for (uint32_t i = 0; i < spec->metadata.count; i++) {
        const struct spec_metadata *item = &spec->metadata.items[i];
        struct text path = {0};
        if (!item->file || !load())
            continue;

        if (*item->file != '/' && channel->automatic)
            text_printf(&path, "%s/", origin_get()->folder);
        text_add(&path, item->file);

        load()->read_metadata(channel->from_files, text_string(&path), item->keys);
        text_free(&path);
    }

    /* A value in the config string overrides one of the same name in a file. */
    for (uint32_t i = 0; i < spec->metadata.count; i++) {
        const struct spec_metadata *item = &spec->metadata.items[i];
        if (item->name && profile_find_global(channel->from_files, item->name))
            profile_set_text(channel->from_files, item->name, item->value);
    }

    metadata_mask(channel->from_files);
    note_metadata(channel, channel->from_files);
}
