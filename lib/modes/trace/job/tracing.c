#include "modes/trace/job/tracing.h"

#include "base/file.h"
#include "job/core/job.h"
#include "job/session/rescue.h"
#include "spec/registry.h"

#include <stdlib.h>

#define NO_TRACE "there is no trace: "

const struct tracer *tracing_plugin;
static const struct ranktap_channel *tracing_channel;
static struct recording *last_finished; /* Until tracing_conclude. */

static bool load_plugin(struct error *error) {
    const struct tracer *found =
        tracing_plugin ? tracing_plugin : registry_symbol("trace", "ranktap_tracer", error);
    if (found && strcmp(found->version, RANKTAP_VERSION) != 0)
        return error_set(error, "the plug-in trace.so is of release %s, not " RANKTAP_VERSION,
                         found->version);

    if (found && !tracing_plugin)
        tracing_plugin = found;
    return found != NULL;
}

static void count_own_bytes(uint64_t bytes) { file_own_traffic.written_bytes += bytes; }

static void say(const char *line) { message_print("%s", line); }

static uint64_t mebibytes(const struct spec_channel *spec, const char *option) {
    return (uint64_t)strtoul(spec_value(spec, option), NULL, 10) << 20;
}

static struct recording *open_recording(const struct spec_channel *spec, struct error *error) {
    const char *output = spec_value(spec, "output");
    struct tracer_settings settings = {mebibytes(spec, "trace.buffer"),
                                       mebibytes(spec, "trace.limit"), count_own_bytes, say,
                                       spec_enabled(spec, "overwrite")};

    settings.limit_bytes = settings.limit_bytes ? settings.limit_bytes : UINT64_MAX;
    if (strcasecmp(output, "stdout") == 0 || strcasecmp(output, "stderr") == 0) {
        error_format(error, "it is a folder, so it cannot go to %s", output);
    } else if (tracing_channel) {
        error_format(error, "only one config at a time can write one, and an earlier one does");
    } else if (load_plugin(error)) {
        error_format(error, "memory ran out");
        return tracing_plugin->open(&settings);
    }

    return NULL;
}

static bool open_mode(const struct ranktap_host *host, struct ranktap_channel *channel,
                      void **state) {
    struct error error;
    channel->recording = *state = open_recording(channel->spec, &error);
    if (!channel->recording) {
        error_format(&error, NO_TRACE "%s", error.text);
        host->warn(channel, error.text);
        return false;
    }

    if (channel->spec->by_other_name)
        runtime_note(channel, "warning", "0", "0",
                     "event-trace writes a folder with an OTF2 trace, not Caliper's .cali events: "
                     "'ranktap analyze' reads it, and 'ranktap export' converts it",
                     NULL);

    tracing_channel = channel;
    host->profile_mpi(channel, true);
    host->take_device_work(channel, tracing_plugin->take_device_work);
    host->take_samples(channel, tracing_plugin->take_sample);
    host->watch(channel, RANKTAP_ANNOTATIONS | RANKTAP_MPI_CALL);
    return true;
}

static void thread_start(struct ranktap_scope *scope) {
    scope->local = tracing_plugin->attach(scope->state);
}

static void thread_stop(struct ranktap_scope *scope) {
    if (scope->thread->stream == scope->local)
        scope->thread->stream = NULL;
    if (scope->local)
        tracing_plugin->detach(scope->local);
}

static void iteration(struct ranktap_scope *scope, const struct ranktap_frame *loop, int64_t number,
                      bool begins) {
    (void)loop;
    if (scope->local)
        tracing_plugin->iteration(scope->local, number, begins);
}

static void flush(void *state, struct ranktap_channel *channel) {
    if (channel->recording)
        tracing_plugin->name_stacks(state, runtime_host.name_code);
}

const struct ranktap_mode tracing_mode = {.abi = RANKTAP_MODE_ABI,
                                          .name = "trace",
                                          .open = open_mode,
                                          .thread_start = thread_start,
                                          .thread_stop = thread_stop,
                                          .iteration = iteration,
                                          .flush = flush};

_Static_assert((int)JOURNAL_MODE_FRAME == (int)TRACER_LIBRARY_CALL, "kinds of frame are passed on");

void tracing_enter(struct ranktap_thread *thread, const struct journal_node *node, uint64_t ticks) {
    tracing_plugin->enter(thread->stream, node->name, node->record.type, ticks);
}

void tracing_leave(struct ranktap_thread *thread, uint64_t ticks) {
    tracing_plugin->leave(thread->stream, ticks);
}

static void enter_open_frames(struct ranktap_thread *thread) {
    ARRAY(const struct journal_node *) open = {0};
    const struct journal_node *node = thread->tree.current, **slot;
    for (; node && node->record.type < JOURNAL_ROOT && (slot = ARRAY_ADD(open));
         node = tree_node(&thread->tree, node->record.parent))
        *slot = node;

    while (open.count)
        tracing_enter(thread, open.items[--open.count], runtime.changed_ticks);
    free(open.items);
}

/* Two channels may read the same counters, from different starts. */
static void choose_counters(const struct ranktap_thread *thread) {
    struct mode_slot *const *slots = thread->slots.items;
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        slots[i]->traced = slots[i]->active && slots[i]->instance->named;
        for (uint32_t j = 0; j < i; j++)
            slots[i]->traced &= !slots[j]->traced || slots[j]->mode != slots[i]->mode;
    }
}

void tracing_catch_up(struct ranktap_thread *thread) {
    struct stream *stream = NULL;
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        if (thread->slots.items[i]->active && thread->slots.items[i]->mode == &tracing_mode)
            stream = thread->slots.items[i]->scope.local;
    }

    choose_counters(thread);
    if (stream == thread->stream)
        return;
    if (thread->stream)
        tracing_plugin->set_recording(thread->stream, false, runtime.changed_ticks);

    thread->stream = stream;
    if (stream) {
        tracing_plugin->set_recording(stream, true, runtime.changed_ticks);
        enter_open_frames(thread);
    }
}

/* The names are never freed: a stream refers to them until it is flushed. */
void tracing_name_counter(struct mode_instance *instance, const char *name, const char *unit) {
    static struct arena names;
    if (instance->counter_count == 1)
        instance->named = arena_allocate(
            &names, sizeof *instance->named + THREAD_COUNTER_LIMIT * sizeof *instance->named->each);

    name = arena_copy(&names, name);
    unit = arena_copy(&names, unit);
    if (!instance->named || !name || !unit) {
        instance->named = NULL;
        return;
    }

    instance->named->each[instance->named->count].name = name;
    instance->named->each[instance->named->count++].unit = unit;
}

static void place(const struct ranktap_channel *channel) {
    struct text folder = {0};
    rescue_expand(&folder, channel, &channel->output);
    tracing_plugin->place(channel->recording, text_string(&folder), runtime.rank, runtime.size);
    text_free(&folder);
}

void tracing_place(const struct ranktap_channel *channel) {
    if (channel->recording && (runtime.phase != JOB_NONE || !mpi_init_expected()))
        place(channel);
}

void tracing_end(const struct ranktap_channel *channel) {
    if (channel != tracing_channel)
        return;
    tracing_plugin->close(channel->recording);
    tracing_channel = NULL;
}

static void give_up(struct ranktap_channel *channel) {
    tracing_end(channel);
    channel->recording = NULL;
}

/* The plug-in can only lead the ranks' talk if every one has it. */
static bool all_can_trace(struct ranktap_channel *channel, const struct tracer_team *team,
                          struct error *news) {
    if (!team || team->all(channel->recording))
        return channel->recording;
    if (channel->recording)
        error_format(news, NO_TRACE "some ranks lack the plug-in trace.so, or memory");
    return false;
}

static void begin_channel(struct ranktap_channel *channel, const struct tracer_team *team) {
    struct ranktap_thread *thread = thread_current();
    struct error news = {""};
    if (channel->recording && thread && thread->stream)
        tracing_plugin->lead(thread->stream);

    pthread_mutex_unlock(&runtime.lock);
    bool begun = all_can_trace(channel, team, &news) &&
                 tracing_plugin->begin(channel->recording, team, &news);

    pthread_mutex_lock(&runtime.lock);
    if (news.text[0] && !begun)
        warn_for_job(channel, news.text);
    else if (news.text[0] && runtime_is_leader())
        message_print("%s", news.text);

    if (!begun)
        give_up(channel);
}

void tracing_begin(bool met) {
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        if (channel->automatic && channel->spec->config->output == OUTPUT_TRACE)
            begin_channel(channel, met && channel_aggregates(channel->spec) ? &job_team : NULL);
    }
}

bool tracing_finish(struct ranktap_channel *channel, bool together, struct profile *profile) {
    const struct tracer_team *team = together ? &job_team : NULL;
    uint64_t ticks = channel->record->stopped_ticks;
    struct error news = {""};
    if (channel->recording)
        place(channel);

    pthread_mutex_unlock(&runtime.lock);
    const char *folder = all_can_trace(channel, team, &news)
                             ? tracing_plugin->finish(channel->recording, team, ticks, &news)
                             : NULL;

    pthread_mutex_lock(&runtime.lock);
    if (news.text[0] && profile)
        profile_add_warning(profile, &(struct profile_warning){news.text, runtime.rank, 1});
    text_truncate(&channel->output, 0);

    for (const char *at = folder; at && *at; at++)
        text_add_bytes(&channel->output, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);

    text_add(&channel->output, "/" TRACER_PROFILE_NAME);
    last_finished = folder ? channel->recording : NULL;
    give_up(channel);
    channel->trace_ended = true;
    return folder != NULL;
}

void tracing_conclude(void) {
    if (last_finished)
        tracing_plugin->conclude(last_finished);
    last_finished = NULL;
}
