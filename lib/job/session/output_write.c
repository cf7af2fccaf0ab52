#include "job/session/output_write.h"

#include "base/file.h"
#include "base/streams.h"
#include "base/words.h"
#include "cali/cali.h"
#include "job/core/job_mode.h"
#include "job/core/runtime.h"
#include "job/session/json_plugin.h"
#include "job/session/metadata.h"
#include "job/session/no_profile.h"
#include "job/session/origin.h"
#include "job/session/output_file.h"
#include "job/session/output_name.h"
#include "profile/names.h"
#include "summary/caliper_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void output_print_warnings(const struct profile *profile) {
    runtime_print_warnings(runtime_is_leader());
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        struct text text = {0};
        profile_describe_warning(&profile->warnings.items[i], &text);
        if (runtime_first_mention(profile->warnings.items[i].text))
            message_print("%s", text_string(&text));
        text_free(&text);
    }
}

void output_complete_profile(struct profile *profile, const struct ranktap_channel *channel) {
    job_modes_complete(profile, channel);
    metadata_complete(profile, channel);
}

static void warn_if_report_is_empty(struct profile *profile, const struct spec_channel *spec) {
    const char *text = NULL;
    if (spec->config->output == OUTPUT_TREE_REPORT &&
        profile->nodes.items[PROFILE_ROOT].first_child == PROFILE_NONE)
        text = "runtime-report has only the run's time: no region was marked, or none passes the "
               "filters. Add profile.mpi to see MPI calls";
    if (spec->config->output == OUTPUT_MPI_REPORT &&
        profile_find_table(profile, TABLE_FUNCTIONS) == PROFILE_NONE)
        text = "mpi-report is empty: no MPI call was made, or none passes the filters";

    if (text && !profile->part)
        profile_add_warning(profile, &(struct profile_warning){.text = text});
}

void output_add_part_name(struct text *path, const char *whole, uint32_t rank) {
    char digits[16];
    snprintf(digits, sizeof digits, "%u", rank);
    name_add_part(path, whole, digits);
}

void output_add_path(struct text *path, const struct ranktap_channel *channel,
                     const struct profile *profile, uint32_t rank) {
    const char *pattern = text_string(&channel->output);
    struct text whole = {0};
    struct stat status;

    name_expand(&whole, pattern, profile, profile->part ? rank : PROFILE_NONE, false);
    bool is_device = stat(text_string(&whole), &status) == 0 && !S_ISREG(status.st_mode);
    if (profile->part && *pattern == '/' && !strstr(pattern, NAME_RANK) && !is_device)
        output_add_part_name(path, text_string(&whole), rank);
    else
        text_add(path, text_string(&whole));

    text_free(&whole);
}

static bool write_to_stream(const char *name, const struct output_content *content,
                            struct error *error) {
    bool is_stdout = strcmp(name, "stdout") == 0;
    int descriptor = is_stdout ? STDOUT_FILENO : STDERR_FILENO;

    if (streams_is_intact(descriptor)) {
        fflush(is_stdout ? stdout : stderr); /* What the program printed comes first. */
        return content->write(descriptor, content->source) ||
               error_set(error, "%s", strerror(errno));
    }

    struct text path = {0};
    text_printf(&path, "%s/ranktap-%s.txt", origin_get()->folder, name);
    bool written = file_append_by(text_string(&path), content->write, content->source, error);
    if (written)
        message_print("the program has closed its %s, so the report is in %s", name, path.bytes);
    text_free(&path);
    return written;
}

static bool write_content(const struct ranktap_channel *channel, const char *path,
                          const struct output_content *content, struct error *error) {
    if (*path != '/')
        return write_to_stream(path, content, error);
    if (spec_enabled(channel->spec, "output.append"))
        return file_append_by(path, content->write, content->source, error);
    return file_replace_by(path, content->write, content->source, error);
}

bool output_is_cali_file(const struct ranktap_channel *channel) {
    if (channel->is_diverted)
        return true;
    return *text_string(&channel->output) == '/' &&
           (channel_writes_profile(channel) || channel->folder_is_filled) &&
           !json_plugin_writer(channel->spec);
}

/* A profile is written a piece at a time. A text report is first laid out in `report`. */
static struct output_content prepare_content(const struct ranktap_channel *channel,
                                             const struct profile *profile, struct text *report) {
    file_writer *write_json = json_plugin_writer(channel->spec);
    if (write_json)
        return (struct output_content){write_json, profile};
    if (channel_writes_profile(channel))
        return (struct output_content){cali_write_in_pieces, profile};

    caliper_text_write(profile, channel->spec, report);
    return (struct output_content){file_write_text, report};
}

static struct {
    const struct ranktap_channel *channel;
    int descriptor;
} redirected;

void output_write_redirect(const struct ranktap_channel *channel, int descriptor) {
    redirected.channel = channel;
    redirected.descriptor = descriptor;
}

static bool write_redirected(const struct profile *profile, struct error *error) {
    struct text report = {0};
    struct output_content content = prepare_content(redirected.channel, profile, &report);

    bool written = content.write(redirected.descriptor, content.source) ||
                   error_set(error, "%s", strerror(errno));
    text_free(&report);
    return written;
}

static bool write_to_path(struct ranktap_channel *channel, const struct profile *profile,
                          const char *path, struct error *error) {
    if (channel == redirected.channel && !profile->part && !channel->folder_is_filled)
        return write_redirected(profile, error);
    if (output_is_cali_file(channel))
        return output_file_write(channel, profile, NULL, path, error);

    struct text report = {0};
    struct output_content content = prepare_content(channel, profile, &report);
    bool keeps_earlier =
        *path == '/' && (channel_writes_profile(channel) || channel->spec->follows_another ||
                         output_file_holds_profile(path));

    bool written = keeps_earlier ? output_file_write(channel, profile, &content, path, error)
                                 : write_content(channel, path, &content, error);
    text_free(&report);
    return written;
}

static void explain_failure(const struct ranktap_channel *channel, const char *path,
                            const char *reason) {
    struct text advice = {0};
    if (channel->recovery.length && runtime.journal.path[0]) {
        text_add(&advice, ". The journals are kept, and this writes the profile elsewhere: ranktap "
                          "recover -o FILE ");
        words_add_for_shell(&advice, path);
    }

    message_print("cannot write %s: %s%s", path, reason, text_string(&advice));
    text_free(&advice);
}

bool output_write_profile(struct ranktap_channel *channel, struct profile *profile) {
    if (!profile) {
        explain_failure(channel, text_string(&channel->output),
                        "the merge failed: a rank ran out of memory, or passed a limit on size");
        return false;
    }

    output_complete_profile(profile, channel);
    warn_if_report_is_empty(profile, channel->spec);
    output_name_add_warnings(profile, channel);
    no_profile_explain_spawns(profile);
    output_print_warnings(profile);

    struct text path = {0};
    struct error error;
    output_add_path(&path, channel, profile, runtime.rank);
    bool written = write_to_path(channel, profile, text_string(&path), &error);
    if (!written)
        explain_failure(channel, text_string(&path), error.text);

    text_free(&path);
    return written;
}
