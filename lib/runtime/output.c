#include "runtime/output.h"

#include "base/file.h"
#include "base/streams.h"
#include "profile/cali.h"
#include "profile/names.h"
#include "record/runs.h"
#include "report/caliper_text.h"
#include "runtime/job.h"
#include "runtime/json_plugin.h"
#include "runtime/metadata.h"
#include "runtime/rescue.h"
#include "runtime/snapshot.h"
#include "runtime/tracing.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void print_warnings(const struct profile *profile) {
    runtime_announce(runtime.rank == 0);
    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        struct text text = {0};
        profile_describe_warning(&profile->warnings.items[i], &text);
        if (runtime_first_mention(profile->warnings.items[i].text))
            message_print("%s", text_string(&text));
        text_free(&text);
    }
}

/* Only the merged profile can tell: a rank may well have no part in a loop. */
static void warn_if_no_loop_ran(struct profile *profile, const struct spec_channel *spec) {
    if ((spec_enabled(spec, "timeseries") || spec_enabled(spec, "summary")) && !profile->part &&
        profile_find_node(profile, PROFILE_TABLES, TABLE_TIMESERIES) == PROFILE_NONE)
        profile_add_warning(profile, &(struct profile_warning){
                                         .text = "there is no loop to report: none was marked with "
                                                 "CALI_MARK_LOOP_BEGIN, or none is a target"});
}

static void warn_if_tree_is_empty(struct profile *profile, const struct spec_channel *spec) {
    if (strcmp(spec->config->name, "runtime-report") == 0 && !profile->part &&
        profile->nodes.items[PROFILE_ROOT].first_child == PROFILE_NONE)
        profile_add_warning(
            profile, &(struct profile_warning){
                         .text = "runtime-report has only the run's time: no region was marked, or "
                                 "none passes the filters. Add profile.mpi to see MPI calls"});
}

static void render(const struct ranktap_channel *channel, const struct profile *profile,
                   struct text *content) {
    const struct spec_channel *spec = channel->spec;
    const char *width = spec_value(spec, "max_column_width");
    struct caliper_text_options options = {
        .inclusive = true,
        .exclusive = spec_enabled(spec, "time.exclusive"),
        .order_by_time = spec_enabled(spec, "order_by_time"),
        .metadata = spec_enabled(spec, "print.metadata"),
        .summary = spec_enabled(spec, "summary"),
        .timeseries = spec_enabled(spec, "timeseries"),
        .callpath = spec_enabled(spec, "callpath"),
        .module = spec_enabled(spec, "source.module"),
        .one_rank = !channel_aggregates(spec),
        .host_and_gpu = strcmp(spec->config->name, "cuda-activity-report") == 0,
        .max_column_width = width ? (unsigned)strtoul(width, NULL, 10) : 0,
    };
    profile_writer *write_json = json_plugin_writer(spec);
    if (write_json)
        write_json(profile, content);
    else if (channel_writes_profile(channel))
        cali_write(profile, content);
    else if (spec->config->output == OUTPUT_TREE_REPORT)
        caliper_text_tree(profile, &options, content);
    else if (spec->config->output == OUTPUT_MPI_REPORT)
        caliper_text_mpi(profile, &options, content);
    else if (spec->config->output == OUTPUT_SAMPLE_REPORT)
        caliper_text_samples(profile, &options, content);
    else
        caliper_text_loops(profile, &options, content);
}

static void add_path(struct text *path, const struct ranktap_channel *channel,
                     const struct profile *profile, uint32_t rank) {
    const char *pattern = text_string(&channel->output);
    struct text whole = {0};
    char digits[16];
    struct stat status;
    name_expand(&whole, pattern, profile, profile->part ? rank : PROFILE_NONE, false);
    snprintf(digits, sizeof digits, "%u", rank);
    bool is_device = stat(text_string(&whole), &status) == 0 && !S_ISREG(status.st_mode);
    if (profile->part && *pattern == '/' && !strstr(pattern, NAME_RANK) && !is_device)
        name_add_part(path, text_string(&whole), digits);
    else
        text_add(path, text_string(&whole));
    text_free(&whole);
}

static bool write_to_stream(const char *name, const struct text *content, struct error *error) {
    bool is_stdout = strcmp(name, "stdout") == 0;
    int descriptor = is_stdout ? STDOUT_FILENO : STDERR_FILENO;

    if (streams_is_intact(descriptor)) {
        fflush(is_stdout ? stdout : stderr); /* What the program printed comes first. */
        return file_write_text(descriptor, content) || error_set(error, "%s", strerror(errno));
    }

    struct text path = {0};
    text_printf(&path, "%s/ranktap-%s.txt", channel_origin()->folder, name);
    bool written = file_append(text_string(&path), content, error);
    if (written)
        message_print("the program has closed its %s, so the report is in %s", name, path.bytes);
    text_free(&path);
    return written;
}

static bool write_content(const struct ranktap_channel *channel, const char *path,
                          const struct text *content, struct error *error) {
    if (*path != '/')
        return write_to_stream(path, content, error);
    return spec_enabled(channel->spec, "output.append") ? file_append(path, content, error)
                                                        : file_replace(path, content, error);
}

static bool write_profile(struct ranktap_channel *channel, struct profile *profile) {
    struct text path = {0}, content = {0};
    struct error error = {"the merge failed: a rank ran out of memory, or passed a limit on size"};
    bool written = false;
    if (profile) {
        metadata_complete(profile, channel);
        warn_if_no_loop_ran(profile, channel->spec);
        warn_if_tree_is_empty(profile, channel->spec);
        print_warnings(profile);
        add_path(&path, channel, profile, runtime.rank);
        if (*text_string(&path) == '/' &&
            (channel_writes_profile(channel) || channel->trace_ended) &&
            !json_plugin_writer(channel->spec)) {
            written = cali_write_file(profile, text_string(&path), &error);
        } else {
            render(channel, profile, &content);
            written = write_content(channel, text_string(&path), &content, &error);
        }
    }
    if (!written)
        message_print("cannot write %s: %s%s", text_string(profile ? &path : &channel->output),
                      error.text,
                      channel->recovery.length && runtime.journal.path[0]
                          ? ". The journals are kept: 'ranktap recover -o FILE', given that name, "
                            "writes the profile elsewhere"
                          : "");
    text_free(&path);
    text_free(&content);
    return written;
}

static void write_whole(void *context, struct run *run) {
    struct text content = {0};
    struct error ignored; /* The one-rank files stay, and the reporter merges those. */
    if (!run->assembled || !run->profile->complete)
        return;
    metadata_complete(run->profile, context);
    cali_write(run->profile, &content);
    if (file_replace(run->name, &content, &ignored))
        runs_remove_sources(run->name, NULL);
    text_free(&content);
}

/* Ranks that should merge but cannot talk meet in the file system: the last one merges. */
static void merge_parts(const struct ranktap_channel *channel, const struct profile *profile) {
    struct text whole = {0}, path = {0};
    bool all_there = true;
    for (uint32_t rank = runtime.size; all_there && rank-- > 0;) {
        text_truncate(&path, 0);
        add_path(&path, channel, profile, rank);
        all_there = access(text_string(&path), F_OK) == 0;
    }
    if (all_there && name_add_whole(&whole, text_string(&path)) &&
        path_has_suffix(whole.bytes, ".cali")) {
        text_add(&path, ".merging");
        if (mkdir(text_string(&path), 0700) == 0) {
            runs_visit(&whole.bytes, 1,
                       &(struct run_visitor){.run = write_whole, .context = (void *)channel});
            rmdir(text_string(&path));
        }
    }
    text_free(&whole);
    text_free(&path);
}

static bool meet_other_ranks(const struct ranktap_channel *channel) {
    if (runtime.phase != JOB_WORLD || runtime.size == 1 || !channel_aggregates(channel->spec) ||
        (channel->automatic && runtime.some_rank_failed))
        return false;
    pthread_mutex_unlock(&runtime.lock);
    bool met = job_meet(channel->automatic);
    pthread_mutex_lock(&runtime.lock);
    if (!met)
        runtime_warn(channel, "some ranks reached MPI_Finalize without this flush, so the others "
                              "wrote their own parts. Flush on all ranks, or add "
                              "aggregate_across_ranks=false to the config");
    return met;
}

bool output_flush(struct ranktap_channel *channel) {
    if (channel->spec->config->output == OUTPUT_NONE || channel->trace_ended)
        return channel->flushed = true;
    bool together = meet_other_ranks(channel);
    bool alone = !together && runtime.size > 1;
    bool writes = !together || runtime.rank == 0;
    if (writes)
        json_plugin_read_metadata(channel);
    struct profile *profile = snapshot_take(channel, together);
    bool has_place =
        channel->spec->config->output != OUTPUT_TRACE || tracing_finish(channel, together, profile);
    if (together) {
        pthread_mutex_unlock(&runtime.lock);
        job_gather(&profile);
        pthread_mutex_lock(&runtime.lock);
    }
    if (!has_place && writes && profile)
        print_warnings(profile);
    if (profile)
        profile->part = alone;
    /* Parts are matched by overlapping times, and a manager may have run only briefly. */
    if (profile && alone && !channel->automatic && runtime.loaded_wall_ns)
        profile->started_ns = runtime.loaded_wall_ns;
    bool safe = writes && has_place && write_profile(channel, profile);
    if (safe) {
        rescue_remove_marker(channel);
        rescue_remove_copies(channel, !alone);
    }
    if (safe && alone && channel_aggregates(channel->spec) &&
        (channel->recovery.length || channel->trace_ended))
        merge_parts(channel, profile);
    profile_free(profile);
    if (together) {
        pthread_mutex_unlock(&runtime.lock);
        safe = job_share(safe);
        pthread_mutex_lock(&runtime.lock);
    }
    channel->flushed = safe;
    return safe || !channel->recovery.length;
}
