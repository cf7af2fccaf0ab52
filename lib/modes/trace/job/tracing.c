/* The `trace` config: connects the library to trace.so. A process writes one trace at a time. */
#include "base/file.h"
#include "job/core/epoch.h"
#include "job/core/host.h"
#include "job/core/job.h"
#include "job/core/job_mode.h"
#include "job/session/output_name.h"
#include "modes/trace/plugin/interface.h"
#include "profile/names.h"
#include "spec/outputs.h"
#include "spec/registry.h"

#include <stdlib.h>

#define NO_TRACE "there is no trace: "

static const struct tracer *plugin;
/* The trace that is being made, and its channel; or both NULL. */
static struct recording *recording;
static const struct ranktap_channel *traced_channel;
/* A trace whose profile is still to be written. */
static struct recording *just_finished;

static bool wants_trace(const struct ranktap_channel *channel) {
    return strcmp(channel->spec->config->name, "trace") == 0;
}

static void count_own_bytes(uint64_t bytes) { file_own_traffic.written_bytes += bytes; }

static void say(const char *line) { message_print("%s", line); }

static uint64_t mebibytes(const struct spec_channel *spec, const char *option) {
    return (uint64_t)strtoul(spec_value(spec, option), NULL, 10) << 20;
}

static bool open_recording(const struct spec_channel *spec, struct error *error) {
    if (outputs_stream(spec))
        return error_set(error, "it is a folder, so it cannot go to %s", outputs_stream(spec));
    if (traced_channel)
        return error_set(error, "only one config at a time can write one, and an earlier one does");
    if (!plugin && !(plugin = registry_load_table("trace", "ranktap_tracer", error)))
        return false;

    uint64_t limit_bytes = mebibytes(spec, "trace.limit");
    struct tracer_settings settings = {.buffer_bytes = mebibytes(spec, "trace.buffer"),
                                       .limit_bytes = limit_bytes ? limit_bytes : UINT64_MAX,
                                       .wrote = count_own_bytes,
                                       .say = say,
                                       .overwrites = spec_enabled(spec, "overwrite")};
    recording = plugin->open(&settings);
    return recording || error_set(error, "memory ran out");
}

static bool trace_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                       void **state) {
    struct error error;
    if (!wants_trace(channel))
        return false;

    if (!open_recording(channel->spec, &error)) {
        error_format(&error, NO_TRACE "%s", error.text);
        host->warn(channel, error.text);
        return false;
    }

    if (channel->spec->by_other_name)
        runtime_note(channel, "warning", "0", "0",
                     "event-trace writes a folder with an OTF2 trace, not Caliper's .cali events: "
                     "'ranktap analyze' reads it, and 'ranktap export' converts it",
                     NULL);

    traced_channel = channel;
    *state = recording;
    channel->has_tracer = true;
    channel->being_opened->tracer = &plugin->events;

    host->profile_mpi(channel, true);
    host->take_device_work(channel, plugin->take_device_work);
    host->take_samples(channel, plugin->take_sample);
    host->watch(channel, RANKTAP_ANNOTATIONS | RANKTAP_MPI_CALL);
    return true;
}

static void trace_thread_start(struct ranktap_scope *scope) {
    scope->local = plugin->attach(scope->state);
}

static void trace_thread_stop(struct ranktap_scope *scope) {
    if (scope->local)
        plugin->detach(scope->local);
}

static void trace_iteration(struct ranktap_scope *scope, const struct ranktap_frame *loop,
                            int64_t number, bool begins) {
    (void)loop;
    if (scope->local)
        plugin->iteration(scope->local, number, begins);
}

static void trace_flush(void *state, struct ranktap_channel *channel) {
    if (channel == traced_channel)
        plugin->name_stacks(state, runtime_host.name_code);
}

static void place(const struct ranktap_channel *channel) {
    struct text folder = {0};
    output_name_expand_now(&folder, channel);
    plugin->place(recording, text_string(&folder), runtime.rank, runtime.size);
    text_free(&folder);
}

/* While MPI_Init is still to come, the rank is not known. */
static void trace_output_named(const struct ranktap_channel *channel) {
    if (channel == traced_channel && (runtime.phase != JOB_NONE || !job_ops.mpi_init_expected()))
        place(channel);
}

static void close_recording(const struct ranktap_channel *channel) {
    if (channel != traced_channel)
        return;

    plugin->close(recording);
    recording = NULL;
    traced_channel = NULL;
}

/* The plug-in can only lead the ranks' talk if every one has it. `own` is this rank's recording. */
static bool all_can_trace(const struct recording *own,
                          const struct tracer_participants *participants, struct error *news) {
    if (!participants || participants->all(own))
        return own;
    if (own)
        error_format(news, NO_TRACE "some ranks lack the plug-in trace.so, or memory");
    return false;
}

static void begin_channel(const struct ranktap_channel *channel,
                          const struct tracer_participants *participants) {
    struct recording *own = channel == traced_channel ? recording : NULL;
    struct ranktap_thread *thread = thread_current();
    struct error news = {""};
    if (own)
        output_name_warn_now(channel);
    if (own && thread && thread->stream)
        plugin->lead(thread->stream);

    pthread_mutex_unlock(&runtime.lock);
    bool begun = all_can_trace(own, participants, &news) && plugin->begin(own, participants, &news);
    pthread_mutex_lock(&runtime.lock);

    if (news.text[0] && !begun)
        warn_for_job(channel, news.text);
    else if (news.text[0] && runtime_is_leader())
        message_print("%s", news.text);

    if (!begun)
        close_recording(channel);
}

static void trace_ranks_known(bool all_met) {
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        const struct ranktap_channel *channel = runtime.channels.items[i];
        if (channel->automatic && wants_trace(channel))
            begin_channel(
                channel, all_met && spec_aggregates(channel->spec) ? job_ops.participants() : NULL);
    }
}

/* A trace's files are numbered by rank, so only all ranks can unify it together. */
static bool trace_fill_folder(struct ranktap_channel *channel, bool all_met,
                              struct profile *profile) {
    if (!wants_trace(channel))
        return false;

    struct recording *own = channel == traced_channel ? recording : NULL;
    const struct tracer_participants *participants = all_met ? job_ops.participants() : NULL;
    uint64_t ticks = channel->record->stopped_ticks;
    struct error news = {""};
    if (own)
        place(channel);

    pthread_mutex_unlock(&runtime.lock);
    const char *folder = all_can_trace(own, participants, &news)
                             ? plugin->finish(own, participants, ticks, &news)
                             : NULL;
    pthread_mutex_lock(&runtime.lock);

    if (news.text[0] && profile)
        profile_add_warning(profile, &(struct profile_warning){news.text, runtime.rank, 1});

    text_truncate(&channel->output, 0);
    name_add_literal(&channel->output, folder ? folder : "");
    text_add(&channel->output, "/" NAME_TRACE_PROFILE);

    just_finished = folder ? own : NULL;
    close_recording(channel);
    return folder != NULL;
}

static void trace_written(const struct ranktap_channel *channel) {
    if (!just_finished || !wants_trace(channel))
        return;

    plugin->conclude(just_finished);
    just_finished = NULL;
}

static void trace_dying(void) {
    if (recording)
        plugin->abandon(recording);
}

static uint64_t trace_held_bytes(void) { return recording ? plugin->held_bytes(recording) : 0; }

static const struct ranktap_mode trace_mode = {.abi = RANKTAP_MODE_ABI,
                                               .name = "trace",
                                               .open = trace_open,
                                               .thread_start = trace_thread_start,
                                               .thread_stop = trace_thread_stop,
                                               .iteration = trace_iteration,
                                               .flush = trace_flush};

const struct job_mode trace_job = {.order = 80,
                                   .mode = &trace_mode,
                                   .output_named = trace_output_named,
                                   .ranks_known = trace_ranks_known,
                                   .fill_folder = trace_fill_folder,
                                   .written = trace_written,
                                   .held_bytes = trace_held_bytes,
                                   .channel_ended = close_recording,
                                   .dying = trace_dying};
