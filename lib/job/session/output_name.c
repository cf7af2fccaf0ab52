#include "job/session/output_name.h"

#include "base/file.h"
#include "base/secrets.h"
#include "job/core/job_mode.h"
#include "job/core/runtime.h"
#include "job/session/json_plugin.h"
#include "job/session/metadata.h"
#include "job/session/origin.h"
#include "journal/journal_copies.h"
#include "profile/names.h"
#include "spec/outputs.h"

#include <stdlib.h>
#include <string.h>

#define UNAGREED_NAME "spot.cali"

/* The result is a pattern, so a '%' that comes from the file system is doubled. */
static void add_absolute_pattern(struct text *pattern, const struct ranktap_channel *channel,
                                 const char *name) {
    struct text joined = {0}, known = {0}, absolute = {0};
    outputs_add_in_folder(&joined, channel->spec, name);

    const char *typed = text_string(&joined);
    size_t fixed = strcspn(typed, "%");
    while (fixed > 0 && typed[fixed - 1] != '/')
        fixed--;

    if (*typed != '/' && channel->automatic)
        text_printf(&known, "%s/", origin_get()->folder);
    text_add_bytes(&known, typed, fixed);
    path_add_absolute(&absolute, text_string(&known));

    name_add_literal(pattern, text_string(&absolute));
    text_add(pattern, typed + fixed);

    text_free(&joined);
    text_free(&known);
    text_free(&absolute);
}

static void add_file_name(struct text *name, const struct ranktap_channel *channel) {
    const char *given = spec_value(channel->spec, "output"),
               *format = spec_value(channel->spec, "output.format");
    const char *extension = outputs_extension(channel->spec, json_plugin_writer(channel->spec));
    char stamp[sizeof origin_get()->stamp];

    if (given) {
        outputs_add_with_extension(name, given, extension);
    } else if (!spec_aggregates(channel->spec) || runtime.phase == JOB_APART ||
               channel->works_apart) {
        text_add(name, UNAGREED_NAME); /* Ranks that never meet cannot agree on a random name. */
    } else if (channel->automatic) {
        text_add(name, origin_get()->stamp);
        for (uint32_t i = 0; runtime.channels.items[i] != channel; i++)
            text_add_char(name, 'a');
        text_add(name, ".cali");
    } else {
        origin_make_stamp(stamp, sizeof stamp);
        text_printf(name, "%s.cali", stamp);
    }

    if (runtime.spawned) /* It inherits the config, and must not replace its parent's file. */
        text_printf(name, ".spawned-%s%s", origin_get()->stamp,
                    channel_writes_profile(channel) && !format ? ".cali" : extension);
}

/* A profile is recovered to its own name, and any other output to that name with .cali added. */
static void name_recovery(struct ranktap_channel *channel) {
    struct text *recovery = &channel->recovery, name = {0};
    bool is_named = spec_value(channel->spec, "output") || channel->automatic;

    if (*text_string(&channel->output) != '/') {
        text_printf(&name, "%s.cali", channel->spec->config->name);
        add_absolute_pattern(recovery, channel, text_string(&name));
    } else if (!is_named) {
        add_absolute_pattern(recovery, channel, UNAGREED_NAME);
    } else {
        text_add(recovery, channel->output.bytes);
        if (channel->spec->config->output == OUTPUT_FOLDER) {
            while (recovery->length > 1 && recovery->bytes[recovery->length - 1] == '/')
                text_truncate(recovery, recovery->length - 1);
        }
        bool is_cali = channel_writes_profile(channel) && !json_plugin_writer(channel->spec);
        if (!is_cali && (channel->spec->config->output == OUTPUT_FOLDER ||
                         journal_has_place_beside(text_string(recovery))))
            text_add(recovery, ".cali");
    }

    runtime_note(channel, "output", text_string(recovery), NULL);
    text_free(&name);
}

/* It becomes metadata, so that the name means the same to a later recovery. */
static void take_from_environment(const char *key, void *unused) {
    const struct profile *globals = metadata_globals();
    const char *value = getenv(key);
    (void)unused;
    if (globals && !profile_find_global(globals, key) && value && *value)
        metadata_default_text(key, value);
}

void output_name_choose(struct ranktap_channel *channel) {
    const char *stream = outputs_stream(channel->spec);
    struct text name = {0};
    text_truncate(&channel->output, 0);
    text_truncate(&channel->recovery, 0);

    if (stream) {
        text_add(&channel->output, stream);
    } else {
        add_file_name(&name, channel);
        add_absolute_pattern(&channel->output, channel, text_string(&name));
        name_visit_keys(text_string(&channel->output), take_from_environment, NULL);
        job_modes_output_named(channel);
    }

    if (channel->spec->config->output != OUTPUT_NONE)
        name_recovery(channel);
    text_free(&name);
}

void output_name_divert(struct ranktap_channel *channel, const char *name) {
    text_truncate(&channel->output, 0);
    add_absolute_pattern(&channel->output, channel, name);
    channel->is_diverted = true;
}

void output_name_add_folder(struct text *folder, const struct ranktap_channel *channel) {
    const char *output = channel ? text_string(&channel->output) : "";
    const char *end = memrchr(output, '/', strcspn(output, "%"));

    if (end && !has_prefix(output, "/dev/"))
        text_add_bytes(folder, output, (size_t)(end - output));
    else
        text_add(folder, origin_get()->folder);
}

static void warn_if_unusable(const char *key, void *profile) {
    const struct profile_global *global = profile_find_global(profile, key);
    struct error words;

    if (!global)
        error_format(&words,
                     "%%%.100s%% in the output's name is neither metadata nor an environment "
                     "variable with a value, so the name has '%.100s' there",
                     key, key);
    else if (strcmp(global->value, SECRETS_MASK) == 0)
        error_format(&words,
                     "%%%.100s%% in the output's name looks like a secret, and is masked; give it "
                     "another name",
                     key);
    else if (!*global->value)
        error_format(&words, "%%%.100s%% in the output's name has an empty value", key);
    else
        return;
    profile_add_warning(profile, &(struct profile_warning){.text = words.text});
}

void output_name_add_warnings(struct profile *profile, const struct ranktap_channel *channel) {
    const char *pattern = text_string(&channel->output);
    name_visit_keys(pattern, warn_if_unusable, profile);

    if (!profile->part && strstr(pattern, NAME_RANK))
        profile_add_warning(profile,
                            &(struct profile_warning){.text = NAME_RANK
                                                      " is left out of the output's name, "
                                                      "since all ranks share this one output"});
}

void output_name_expand_now(struct text *path, const struct ranktap_channel *channel) {
    struct profile *known = profile_new();
    path->failed |= !known;
    if (!known)
        return;

    metadata_complete(known, channel);
    name_expand(path, text_string(&channel->output), known, PROFILE_NONE, false);
    profile_free(known);
}

void output_name_warn_now(const struct ranktap_channel *channel) {
    struct profile *known = profile_new();
    if (!known)
        return;

    metadata_complete(known, channel);
    uint32_t first = known->warnings.count;
    output_name_add_warnings(known, channel);

    for (uint32_t i = first; i < known->warnings.count; i++)
        warn_for_job(channel, known->warnings.items[i].text);
    profile_free(known);
}
