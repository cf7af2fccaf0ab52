#include "job/core/host.h"

#include "job/core/credit.h"
#include "job/core/host_tables.h"
#include "job/core/mode_frames.h"
#include "job/core/modules.h"
#include "job/core/rows.h"
#include "job/core/topics.h"
#include "job/core/traffic.h"
#include "journal/code.h"
#include "profile/packed.h"

#include <math.h>

static const char *host_option(const struct ranktap_channel *channel, const char *name) {
    return spec_value(channel->spec, name);
}

static bool host_enabled(const struct ranktap_channel *channel, const char *name) {
    return spec_enabled(channel->spec, name);
}

static const char *host_config(const struct ranktap_channel *channel) {
    return channel->spec->config->name;
}

static enum ranktap_output host_output(const struct ranktap_channel *channel) {
    switch (channel->spec->config->output) {
    case OUTPUT_STATISTICS:
    case OUTPUT_FOLDER:
        return RANKTAP_WRITES_STATISTICS;
    case OUTPUT_EACH_RANK:
        return RANKTAP_WRITES_EACH_RANK;
    case OUTPUT_NONE:
        return RANKTAP_WRITES_NOTHING;
    default:
        return RANKTAP_WRITES_TEXT;
    }
}

static void host_warn(struct ranktap_channel *channel, const char *text) {
    if (channel->being_flushed)
        profile_add_warning(channel->being_flushed,
                            &(struct profile_warning){text, runtime.rank, 1});
    else
        warn_for_job(channel, text);
}

static uint32_t declare(struct ranktap_channel *channel, uint32_t number, const char *name,
                        const char *unit, unsigned keep) {
    struct text row = {0};
    packed_row(&row, "value");
    packed_integer(&row, number);
    packed_string(&row, name);
    packed_string(&row, unit);
    packed_integer(&row, keep);
    runtime_add_note(channel, &row);
    return thread_metric_handle(number, keep);
}

static uint32_t host_metric(struct ranktap_channel *channel, const char *name, const char *unit,
                            unsigned keep) {
    static uint32_t declared;
    return declare(channel, TRAFFIC_METRICS + declared++ % (METRIC_NUMBER - TRAFFIC_METRICS), name,
                   unit, keep);
}

/* The names are never freed: a stream refers to them until it is flushed. */
static void name_counter(struct mode_instance *instance, const char *name, const char *unit) {
    static struct arena names;
    if (instance->counter_count == 1)
        instance->counter_names = arena_allocate(
            &names, sizeof *instance->counter_names +
                        INSTANCE_COUNTER_LIMIT * sizeof *instance->counter_names->each);

    name = arena_copy(&names, name);
    unit = arena_copy(&names, unit);
    if (!instance->counter_names || !name || !unit) {
        instance->counter_names = NULL;
        return;
    }

    instance->counter_names->each[instance->counter_names->count].name = name;
    instance->counter_names->each[instance->counter_names->count++].unit = unit;
}

static void host_counter(struct ranktap_channel *channel, const char *name, const char *unit) {
    struct mode_instance *instance = channel->being_opened;
    if (!instance || !instance->mode->read || instance->counter_count == INSTANCE_COUNTER_LIMIT)
        return;
    instance->counters[instance->counter_count++] =
        host_metric(channel, name, unit, JOURNAL_KEEP_COUNTER | RANKTAP_KEEP_HIDDEN);
    name_counter(instance, name, unit);
}

_Static_assert((int)RANKTAP_EACH_RANK == (int)PROFILE_EACH_RANK &&
                   (int)RANKTAP_DOUBLE == (int)PROFILE_DOUBLE,
               "modes and profiles number statistics and types alike");

static void host_column(struct ranktap_channel *channel, const struct ranktap_column *given) {
    struct profile_column column = {given->name,
                                    given->alias,
                                    given->unit,
                                    given->metric,
                                    (enum profile_statistic)given->statistic,
                                    given->type ? (enum profile_type)given->type : PROFILE_DOUBLE,
                                    given->decimals};
    bool is_for_each_rank = given->statistic == RANKTAP_EACH_RANK;
    bool writes_each_rank = host_output(channel) == RANKTAP_WRITES_EACH_RANK;
    if (given->statistic != RANKTAP_ORDER && is_for_each_rank != writes_each_rank)
        return;

    struct text row = {0};
    packed_write_column(&row, &column);
    runtime_add_note(channel, &row);
}

static void host_watch(struct ranktap_channel *channel, unsigned kinds) {
    if (channel->being_opened)
        channel->being_opened->watched |= kinds & (RANKTAP_ANNOTATIONS | RANKTAP_MPI_CALL);
}

static void host_profile_mpi(struct ranktap_channel *channel, bool messages) {
    if (!channel->profiles_mpi)
        runtime_note(channel, "view", "mpi", "true", NULL);

    for (uint32_t i = 0; messages && !channel->wants_messages && i < TRAFFIC_METRICS; i++)
        declare(channel, i, traffic_metrics[i].name, traffic_metrics[i].unit,
                traffic_metrics[i].keep);

    channel->profiles_mpi = true;
    channel->wants_messages |= messages;
}

static void host_skip_envelopes(struct ranktap_channel *channel) {
    if (channel->being_opened)
        channel->being_opened->skips_envelopes = true;
}

static void host_add(const struct ranktap_scope *scope, uint32_t metric, int peer, uint64_t value) {
    struct ranktap_thread *thread = scope->thread;
    if (LIKELY(thread->tree.current))
        thread_add_value(thread, tree_offset(&thread->tree, thread->tree.current), metric, peer,
                         value);
}

static void host_add_to_region(const struct ranktap_scope *scope, uint32_t metric, uint64_t value) {
    const struct journal_node *node = scope->thread->tree.current;
    if (node && node->record.type == JOURNAL_MPI_CALL)
        thread_add_value(scope->thread, node->record.parent, metric, RANKTAP_NO_PEER, value);
    else
        host_add(scope, metric, RANKTAP_NO_PEER, value);
}

static void host_listen(struct ranktap_scope *scope, bool wanted) {
    struct mode_slot *slot = (struct mode_slot *)scope; /* The scope is its first member. */
    slot->ignores_messages = !wanted;
    thread_list_listeners(scope->thread);
}

static void host_table_value(struct ranktap_channel *channel, const char *const *path,
                             const char *metric, const char *unit, double value) {
    struct profile *profile = channel->being_flushed;
    uint32_t node = *path ? PROFILE_TABLES : PROFILE_ROOT;
    if (!profile || !isfinite(value))
        return;

    for (; *path; path++)
        node = profile_node(profile, node, "", *path);

    uint32_t number = profile_metric(profile, metric, unit);
    if (!profile_find_cell(profile, node, number))
        profile_add_value(profile, node, number, runtime.rank, value);
}

static void host_global(struct ranktap_channel *channel, const char *name, const char *value) {
    if (channel->being_flushed)
        profile_set_text(channel->being_flushed, name, value);
}

static void host_fact(struct ranktap_channel *channel, const char *name, const char *value) {
    if (channel->being_flushed)
        profile_set_rank_fact(channel->being_flushed, runtime.rank, name, value);
    else
        runtime_note(channel, "fact", name, value, NULL);
}

static uint32_t host_shared_metric(struct ranktap_channel *channel, const char *name,
                                   const char *unit, unsigned keep) {
    static struct {
        const char *name;
        uint32_t number;
    } known[256];
    size_t i = 0;

    for (; i < COUNT_OF(known) && known[i].name; i++) {
        if (strcmp(known[i].name, name) == 0)
            return declare(channel, known[i].number, name, unit, keep);
    }

    uint32_t handle = host_metric(channel, name, unit, keep);
    if (i < COUNT_OF(known)) {
        known[i].name = name;
        known[i].number = handle & METRIC_NUMBER;
    }

    return handle;
}

static void host_show(struct ranktap_channel *channel, const char *attribute, unsigned where) {
    if (where & RANKTAP_IN_TREE)
        runtime_note(channel, "view", "in_tree", attribute, NULL);
    if (where & RANKTAP_IN_TABLE)
        runtime_note(channel, "view", "in_table", attribute, NULL);
}

static void host_before_flush(struct ranktap_channel *channel, void (*prepare)(void *state)) {
    if (channel->being_opened)
        channel->being_opened->before_flush = prepare;
}

static void host_subscribe(struct ranktap_channel *channel, const char *topic, topic_taker *take) {
    if (channel->being_opened && !topics_subscribe(channel->being_opened, topic, take))
        warn_for_job(channel, "no memory is left, so a mode misses what another records");
}

static void host_publish(const char *topic, const void *item) { topics_publish(NULL, topic, item); }

static void host_take_samples(struct ranktap_channel *channel,
                              void (*take)(void *, const struct ranktap_sample *)) {
    host_subscribe(channel, TOPIC_SAMPLES, (topic_taker *)take);
}

static void host_take_device_work(struct ranktap_channel *channel,
                                  void (*take)(void *, const struct ranktap_device_work *)) {
    host_subscribe(channel, TOPIC_DEVICE_WORK, (topic_taker *)take);
}

static void host_tell_device_work(const struct ranktap_device_work *work) {
    host_publish(TOPIC_DEVICE_WORK, work);
}

static const char *host_name_code(uint64_t code) {
    static struct text frames;
    struct text module = {0};
    modules_add_name(&module, code);

    text_truncate(&frames, 0);
    code_add_frames(&frames, module.length ? text_string(&module) : NULL, code);
    text_free(&module);
    return text_string(&frames);
}

const struct ranktap_host runtime_host = {
    .option = host_option,
    .enabled = host_enabled,
    .config = host_config,
    .warn = host_warn,
    .metric = host_metric,
    .counter = host_counter,
    .column = host_column,
    .watch = host_watch,
    .profile_mpi = host_profile_mpi,
    .skip_envelopes = host_skip_envelopes,
    .add = host_add,
    .add_to_region = host_add_to_region,
    .listen = host_listen,
    .table_value = host_table_value,
    .global = host_global,
    .fact = host_fact,
    .shared_metric = host_shared_metric,
    .show = host_show,
    .before_flush = host_before_flush,
    .begin_frame = mode_frames_begin_named,
    .end_frame = mode_frames_end_named,
    .place = marks_place,
    .credit = credit_add,
    .take_samples = host_take_samples,
    .name_code = host_name_code,
    .take_device_work = host_take_device_work,
    .tell_device_work = host_tell_device_work,
    .output = host_output,
    .subscribe = host_subscribe,
    .publish = host_publish,
    .frame_type = mode_frames_type,
    .enter = mode_frames_enter,
    .leave = mode_frames_leave,
    .add_to_row = rows_add,
    .table = host_declare_table,
};
