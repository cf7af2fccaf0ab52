/* The attributes mode: the columns of options that the program has defined. See spec/query.h.
 *
 * As in Caliper, the present values count for a region whenever it ends, and whenever another
 * begins directly inside it. An MPI call is a region too. */
#include "job/api/api.h"
#include "job/core/job_mode.h"
#include "job/core/marks.h"
#include "job/core/trouble.h"
#include "journal/real_values.h"
#include "os/unwind.h"
#include "spec/definitions.h"

#include <stdlib.h>

#define METRIC_PREFIX "attribute."

/* An attribute that some column shows. */
struct source {
    const char *name;
    unsigned keep;
    uint32_t metric;
    cali_id_t id; /* CALI_INV_ID until the program has made it. */
};

struct sources {
    const struct ranktap_host *host;
    ARRAY(struct source) all;
    bool has_sums;
};

static const struct {
    unsigned keep;
    const char *suffix;
} statistics[] = {
    [RANKTAP_MIN] = {RANKTAP_KEEP_MIN, ".min"},
    [RANKTAP_MAX] = {RANKTAP_KEEP_MAX, ".max"},
    [RANKTAP_AVG] = {RANKTAP_KEEP_MEAN, ".mean"},
    [RANKTAP_SUM] = {RANKTAP_KEEP_SUM, ""},
};

static const struct ranktap_mode attributes_mode;

static bool find_place(struct source *source, struct number_place *place) {
    if (SHARED_LOAD(source->id) == CALI_INV_ID)
        SHARED_STORE(source->id, cali_find_attribute(source->name));
    return api_find_number(SHARED_LOAD(source->id), place);
}

static void add_value(struct tree *tree, uint32_t node, uint32_t metric, uint64_t value,
                      bool with_sum) {
    uint64_t key = thread_value_key(metric, value);
    struct journal_value *total = tree_find(tree, node, key);
    if (!total && !(total = tree_new_value(tree, node, key))) {
        trouble_out_of_room();
        return;
    }

    uint64_t sum = with_sum ? real_value_add(total->sum, value) : 0;
    tree_add_value(total, value);
    total->sum = sum;
}

static void add_present_values(const struct ranktap_scope *scope, const struct journal_node *node) {
    struct sources *sources = scope->state;
    struct tree *tree = &scope->thread->tree;
    fenv_t floating_point;
    if (!node_is_frame(node))
        return;

    if (sources->has_sums)
        feholdexcept(&floating_point);

    for (uint32_t i = 0; i < sources->all.count; i++) {
        struct source *source = &sources->all.items[i];
        struct number_place place;
        uint64_t value = find_place(source, &place) ? numbers_get(place) : 0;
        if (value)
            add_value(tree, tree_offset(tree, node), source->metric, value, sources->has_sums);
    }

    if (sources->has_sums)
        fesetenv(&floating_point);
}

static void attributes_enter(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    const struct tree *tree = &scope->thread->tree;
    (void)frame;
    add_present_values(scope, tree_node(tree, tree->current->record.parent));
}

static void attributes_leave(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    (void)frame;
    add_present_values(scope, scope->thread->tree.current);
}

/* A value that is about to be replaced counts for the region that the thread is in. */
static void before_change(void) {
    struct ranktap_thread *thread = marks_thread();
    if (!thread || unwind_is_in_signal_handler())
        return;

    int saved_errno = errno;
    uintptr_t outer_work = busy_begin();
    for (uint32_t i = 0; i < thread->slots.count; i++) {
        const struct mode_slot *slot = thread->slots.items[i];
        if (slot->active && slot->mode == &attributes_mode)
            add_present_values(&slot->scope, thread->tree.current);
    }

    busy_end(outer_work);
    errno = saved_errno;
}

static void want_statistic(struct sources *sources, const struct query_column *column) {
    struct source *source = NULL;
    for (uint32_t i = 0; i < sources->all.count; i++) {
        if (strcmp(sources->all.items[i].name, column->attribute) == 0)
            source = &sources->all.items[i];
    }

    if (!source && (source = ARRAY_ADD(sources->all)))
        *source = (struct source){.name = column->attribute, .id = CALI_INV_ID};
    if (source)
        source->keep |= statistics[column->on_rank].keep;
    sources->has_sums |= column->on_rank == RANKTAP_SUM || column->on_rank == RANKTAP_AVG;
}

static enum ranktap_column_type type_of(const struct query_column *column,
                                        enum ranktap_statistic across_ranks) {
    cali_attr_type type = cali_attribute_type(cali_find_attribute(column->attribute));
    bool is_whole = (type == CALI_TYPE_INT || type == CALI_TYPE_UINT) &&
                    column->on_rank != RANKTAP_AVG && across_ranks != RANKTAP_AVG &&
                    across_ranks != RANKTAP_VARIANCE;
    return is_whole ? RANKTAP_INT : RANKTAP_DOUBLE;
}

static void add_column(const struct ranktap_host *host, struct ranktap_channel *channel,
                       const struct query_column *column, enum ranktap_statistic across_ranks) {
    struct text metric = {0};
    text_printf(&metric, METRIC_PREFIX "%s%s", column->attribute,
                statistics[column->on_rank].suffix);

    host->column(channel, &(struct ranktap_column){column->name, column->alias, column->unit,
                                                   text_string(&metric), across_ranks,
                                                   type_of(column, across_ranks), 0});
    text_free(&metric);
}

/* The host keeps the columns that suit what the channel writes. */
static void add_columns(struct sources *sources, struct ranktap_channel *channel,
                        const struct query_column *first) {
    bool has_cross_query = false;
    for (const struct query_column *column = first; column; column = column->next)
        has_cross_query |= column->across_ranks != RANKTAP_EACH_RANK;

    for (const struct query_column *column = first; column; column = column->next) {
        want_statistic(sources, column);
        if (column->is_shown)
            add_column(sources->host, channel, column, column->across_ranks);
        if (column->is_shown && !has_cross_query)
            add_column(sources->host, channel, column, RANKTAP_MAX);
    }
}

static void declare_metric(const struct ranktap_host *host, struct ranktap_channel *channel,
                           struct source *source) {
    struct text name = {0};
    text_printf(&name, METRIC_PREFIX "%s", source->name);
    source->metric =
        host->metric(channel, text_string(&name), "", source->keep | JOURNAL_KEEP_REAL);
    text_free(&name);
}

static bool attributes_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                            void **state) {
    struct sources found = {.host = host};
    for (uint32_t i = 0; i < channel->spec->settings.count; i++) {
        const struct spec_setting *setting = &channel->spec->settings.items[i];
        if (setting->defined && strcmp(setting->value, "false") != 0)
            add_columns(&found, channel, setting->defined->columns);
    }

    struct sources *sources = found.all.count ? malloc(sizeof *sources) : NULL;
    if (!sources) {
        free(found.all.items);
        return false;
    }

    for (uint32_t i = 0; i < found.all.count; i++)
        declare_metric(host, channel, &found.all.items[i]);

    host->watch(channel, RANKTAP_ANNOTATIONS | (channel->profiles_mpi ? RANKTAP_MPI_CALL : 0));
    SHARED_STORE(numbers_before_change, before_change);
    *sources = found;
    *state = sources;
    return true;
}

static void attributes_flush(void *state, struct ranktap_channel *channel) {
    struct sources *sources = state;

    for (uint32_t i = 0; i < sources->all.count; i++) {
        struct number_place place;
        struct error words;
        if (find_place(&sources->all.items[i], &place))
            continue;

        error_format(&words,
                     "a query selects '%.200s', but the program has made no aggregatable attribute "
                     "of that name, so its columns are left out",
                     sources->all.items[i].name);
        sources->host->warn(channel, words.text);
    }
}

static void attributes_close(void *state) {
    free(((struct sources *)state)->all.items);
    free(state);
}

static const struct ranktap_mode attributes_mode = {.abi = RANKTAP_MODE_ABI,
                                                    .name = "attributes",
                                                    .open = attributes_open,
                                                    .enter = attributes_enter,
                                                    .leave = attributes_leave,
                                                    .flush = attributes_flush,
                                                    .close = attributes_close};

const struct job_mode attributes_job = {.order = 90, .mode = &attributes_mode};
