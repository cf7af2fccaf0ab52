/* The counter mode: the events of papi.counters, and those that a top-down recipe needs. It records
 * counts alone. The profile carries the recipe, and shares are worked out from the merged sums. */
#include "modes/papi/names.h"
#include "modes/papi/plugin/events.h"
#include "modes/papi/plugin/recipes.h"

#include <pthread.h>
#include <ranktap/mode.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"papi.counters", RANKTAP_TEXT, NULL, "Events to count in each region, as \"PAPI_TOT_INS,perf::PAGE-FAULTS\""},
    {"papi.mpi", RANKTAP_BOOL, NULL, "Read the counters at MPI calls too"},
    {"papi.force", RANKTAP_BOOL, NULL, "Use PAPI even if the program is linked to it"},
    {"topdown.toplevel", RANKTAP_BOOL, NULL, "Top-down level 1: retiring, bad speculation, frontend and backend bound"},
    {"topdown.all", RANKTAP_BOOL, NULL, "Every top-down level that the CPU's recipe has"},
    {"topdown-counters.toplevel", RANKTAP_BOOL, NULL, "Columns of the counts behind topdown.toplevel"},
    {"topdown-counters.all", RANKTAP_BOOL, NULL, "Columns of the counts behind topdown.all"},
    {"papi.topdown.toplevel", RANKTAP_BOOL, NULL, "topdown.toplevel, without the columns of older Calipers"},
    {"papi.topdown.all", RANKTAP_BOOL, NULL, "topdown.all, without the columns of older Calipers"},
    {"perf.topdown.toplevel", RANKTAP_BOOL, NULL, "The same as papi.topdown.toplevel"},
    {"perf.topdown.all", RANKTAP_BOOL, NULL, "The same as papi.topdown.all"},
    {"topdown.recipe", RANKTAP_PATH, NULL, "A recipe's file or installed name. Default: the one for this CPU"},
    {0}};
/* clang-format on */

struct counting {
    const struct ranktap_host *host;
    struct ranktap_channel *channel; /* Only while opening. */
    uint32_t count;
    uint8_t events[EVENT_LIMIT]; /* Places in the process's list of events. */
    char names[EVENT_LIMIT][EVENT_NAME_BYTES];
    char topdown_option[32]; /* As messages name it. */
    bool misled_by_smt;      /* The recipe assumes that SMT is off, and it is on. */
};

/* Events that cannot be counted. Those with one reason share a message. */
struct refusal {
    struct error reason;
    struct text names;
};

struct refusals {
    ARRAY(struct refusal) all;
};

static void refuse(struct refusals *refusals, const char *name, const struct error *reason) {
    uint32_t i = 0;
    while (i < refusals->all.count && strcmp(refusals->all.items[i].reason.text, reason->text) != 0)
        i++;

    if (i == refusals->all.count && !ARRAY_ADD(refusals->all))
        return;

    struct refusal *refusal = &refusals->all.items[i];
    refusal->reason = *reason;
    if (refusal->names.length < sizeof reason->text)
        text_printf(&refusal->names, "%s%.100s", refusal->names.length ? ", " : "", name);
}

static void tell_refusals(const struct counting *counting, struct refusals *refusals) {
    for (uint32_t i = 0; i < refusals->all.count; i++) {
        struct refusal *refusal = &refusals->all.items[i];
        text_printf(&refusal->names, " cannot be counted: %s", refusal->reason.text);
        counting->host->warn(counting->channel, text_string(&refusal->names));
        text_free(&refusal->names);
    }

    free(refusals->all.items);
}

static enum ranktap_output output_of(const struct counting *counting) {
    return counting->host->output(counting->channel);
}

/* Adds the column under the name column.name + stem. */
static void add_column(const struct counting *counting, struct ranktap_column column,
                       const char *stem) {
    struct text name = {0};
    text_printf(&name, "%s%s", column.name, stem);
    column.name = text_string(&name);

    if (output_of(counting) == RANKTAP_WRITES_EACH_RANK)
        column.statistic = RANKTAP_EACH_RANK;
    counting->host->column(counting->channel, &column);
    text_free(&name);
}

static void add_count_columns(const struct counting *counting, const char *event) {
    bool each_rank = output_of(counting) == RANKTAP_WRITES_EACH_RANK;
    struct text metric = {0}, alias = {0};
    text_printf(&metric, COUNTER_PREFIX "%s", event);

    struct ranktap_column column = {each_rank ? "inclusive#sum#papi." : "sum#inclusive#sum#papi.",
                                    event,
                                    "count",
                                    text_string(&metric),
                                    RANKTAP_SUM,
                                    RANKTAP_UINT,
                                    0};

    add_column(counting, column, event);
    text_add(&metric, ".self");
    text_printf(&alias, "%s (exc)", event);

    column.name = each_rank ? "sum#papi." : "sum#sum#papi.";
    column.alias = text_string(&alias);
    column.metric = text_string(&metric);
    add_column(counting, column, event);

    text_free(&metric);
    text_free(&alias);
}

/* With `older`, also adds the column of older Calipers, which Thicket notebooks use. It holds a
 * fraction, and has no alias because that would rename it. */
static void add_share_columns(const struct counting *counting, enum topdown_part part, bool older) {
    const struct topdown_part_info *info = &topdown_parts[part];
    bool each_rank = output_of(counting) == RANKTAP_WRITES_EACH_RANK;
    struct text metric = {0};

    text_printf(&metric, TOPDOWN_PREFIX "%s", info->name);
    struct ranktap_column column = {each_rank ? "avg#topdown." : "avg#avg#topdown.",
                                    info->heading,
                                    "%",
                                    text_string(&metric),
                                    RANKTAP_AVG,
                                    RANKTAP_DOUBLE,
                                    0};

    add_column(counting, column, info->name);

    column.name = each_rank ? "any#topdown." : "any#any#topdown.";
    column.alias = column.unit = "";
    column.decimals = 2;
    if (older && info->older_name && output_of(counting) != RANKTAP_WRITES_TEXT)
        add_column(counting, column, info->older_name);
    text_free(&metric);
}

/* A channel counts each event once. Returns the spelling under which it was first declared. */
static const char *declare(struct counting *counting, uint32_t event, const char *name) {
    for (uint32_t i = 0; i < counting->count; i++) {
        if (counting->events[i] == event)
            return counting->names[i];
    }

    struct text metric = {0};
    text_printf(&metric, COUNTER_PREFIX "%s", name);
    counting->host->counter(counting->channel, text_string(&metric),
                            strcasestr(name, "-CLOCK") ? "ns" : "count");

    text_free(&metric);
    counting->events[counting->count] = (uint8_t)event;
    return memcpy(counting->names[counting->count++], name, strlen(name) + 1);
}

static void open_listed(struct counting *counting, struct refusals *refusals) {
    const char *listed = counting->host->option(counting->channel, "papi.counters");
    char *copy = listed ? strdup(listed) : NULL, *rest = copy;
    if (listed && !listed[strspn(listed, SEPARATORS)])
        counting->host->warn(counting->channel, "papi.counters names no event");

    for (const char *name; (name = strsep(&rest, SEPARATORS));) {
        struct error reason;
        uint32_t event = *name ? events_find(name, NULL, &reason) : EVENT_NONE;
        if (event != EVENT_NONE)
            add_count_columns(counting, declare(counting, event, name));
        else if (*name)
            refuse(refusals, name, &reason);
    }

    free(copy);
}

/* Returns the deepest of `level` and those that STEM.toplevel and STEM.all ask for. Keeps the name
 * of an option that deepens it, for messages. */
static unsigned level_asked(struct counting *counting, const char *stem, unsigned level) {
    static const char *const endings[] = {"toplevel", "all"};
    static const unsigned levels[] = {1, TOPDOWN_LEVELS};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char name[sizeof counting->topdown_option];
        snprintf(name, sizeof name, "%s.%s", stem, endings[i]);
        if (!counting->host->enabled(counting->channel, name) || levels[i] <= level)
            continue;

        level = levels[i];
        memcpy(counting->topdown_option, name, sizeof name);
    }

    return level;
}

/* A bit for each of the recipe's events that the levels up to `level` need. */
static uint64_t needs_of_levels(const struct recipe *recipe, unsigned level) {
    uint64_t needs = 0;
    for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++) {
        if (topdown_parts[part].level <= level)
            needs |= recipe_needs(recipe, part);
    }
    return needs;
}

/* Fills `events`, with EVENT_NONE for those left out. If an event of level 1 cannot be counted,
 * keeps none and returns false. */
static bool find_recipe_events(const struct recipe *recipe, unsigned level, const char *option,
                               uint32_t *events, struct refusals *refusals) {
    uint64_t wanted = needs_of_levels(recipe, level), required = needs_of_levels(recipe, 1);
    uint32_t count_before = events_count();

    for (uint32_t i = 0; i < recipe->events.count; i++) {
        events[i] = EVENT_NONE;
        if (!(wanted >> i & 1))
            continue;

        const struct recipe_event *event = &recipe->events.items[i];
        struct error reason;
        events[i] = events_find(event->name, event->raw ? &event->config : NULL, &reason);
        if (events[i] != EVENT_NONE)
            continue;

        if (required >> i & 1) {
            struct error what;
            error_format(&what, "%s (%s)", option, event->name);
            refuse(refusals, what.text, &reason);
            events_truncate(count_before);
            return false;
        }

        refuse(refusals, event->name, &reason);
    }

    return true;
}

/* The deepest top-down level that is asked for, in each form. 0 means none. */
struct levels {
    unsigned shares, older_shares, counts;
};

static void use_recipe(struct counting *counting, const struct recipe *recipe, struct levels levels,
                       struct refusals *refusals) {
    unsigned deepest = levels.shares > levels.counts ? levels.shares : levels.counts;
    uint32_t events[RECIPE_EVENT_LIMIT];
    if (!find_recipe_events(recipe, deepest, counting->topdown_option, events, refusals))
        return;

    for (uint32_t i = 0; i < recipe->events.count; i++) {
        if (events[i] == EVENT_NONE)
            continue;

        declare(counting, events[i], recipe->events.items[i].name);
        if (needs_of_levels(recipe, levels.counts) >> i & 1)
            add_count_columns(counting, recipe->events.items[i].name);
    }

    for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++) {
        if (topdown_parts[part].level <= levels.shares && recipe_needs(recipe, part))
            add_share_columns(counting, part, topdown_parts[part].level <= levels.older_shares);
    }

    counting->host->fact(counting->channel, FACT_RECIPE, text_string(&recipe->text));
    counting->misled_by_smt = recipe->assumes_no_smt && recipes_smt_is_on();
}

static void open_topdown(struct counting *counting, struct refusals *refusals) {
    struct levels levels;
    levels.older_shares = level_asked(counting, "topdown", 0);
    levels.shares = level_asked(counting, "perf.topdown", levels.older_shares);
    levels.shares = level_asked(counting, "papi.topdown", levels.shares);
    levels.counts = level_asked(counting, "topdown-counters", 0);
    if (!levels.shares && !levels.counts)
        return;

    const char *wanted = counting->host->option(counting->channel, "topdown.recipe");
    struct error reason;
    struct recipe *recipe =
        wanted || raw_check_hardware(&reason) ? recipes_choose(wanted, &reason) : NULL;
    if (!recipe) {
        refuse(refusals, counting->topdown_option, &reason);
        return;
    }

    use_recipe(counting, recipe, levels, refusals);
    recipe_free(recipe);
}

static bool papi_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                      void **state) {
    struct refusals refusals = {0};
    struct counting *counting = calloc(1, sizeof *counting);
    if (!counting)
        return false;

    counting->host = host;
    counting->channel = channel;
    if (host->enabled(channel, "papi.force"))
        papi_force();

    open_topdown(counting, &refusals); /* First, so that the recipe's spellings name the metrics. */
    open_listed(counting, &refusals);
    tell_refusals(counting, &refusals);

    if (!counting->count) {
        free(counting);
        return false;
    }

    bool at_mpi_calls = host->enabled(channel, "papi.mpi");
    if (at_mpi_calls)
        host->profile_mpi(channel, false);
    host->watch(channel, RANKTAP_ANNOTATIONS | (at_mpi_calls ? RANKTAP_MPI_CALL : 0));

    if (events_scaled())
        host->fact(channel, FACT_SCALED, "true");
    *state = counting;
    return true;
}

static void papi_thread_start(struct ranktap_scope *scope) { scope->local = counters_acquire(); }

static void papi_thread_stop(struct ranktap_scope *scope) {
    if (scope->local)
        counters_release(scope->local);
}

static void papi_read_counters(struct ranktap_scope *scope, uint64_t *counters) {
    const struct counting *counting = scope->state;

    /* Reading the counters is a cancellation point, which a region must not become. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const uint64_t *counts = scope->local ? counters_read(scope->local) : NULL;
    pthread_setcancelstate(cancel_state, NULL);

    for (uint32_t i = 0; counts && i < counting->count; i++)
        counters[i] = counts[counting->events[i]];
}

static void papi_flush(void *state, struct ranktap_channel *channel) {
    const struct counting *counting = state;
    if (events_scaled()) {
        counting->host->fact(channel, FACT_SCALED, "true");
        counting->host->warn(channel, "the events took turns on the hardware counters "
                                      "(multiplexing), so their counts are scaled estimates, and "
                                      "rough for regions that total under 0.1 s");
    }

    if (events_lost())
        counting->host->warn(channel, "a thread could not start or read its counters, so counts "
                                      "are too low; each event takes a file a thread, so try "
                                      "raising 'ulimit -n', unless the program closed those files");

    if (counting->misled_by_smt)
        counting->host->warn(channel, "SMT is on, and this CPU's top-down recipe gives each thread "
                                      "a whole core's slots: if both threads of a core were busy, "
                                      "backend bound is too high");
}

EXPORT const struct ranktap_mode ranktap_mode = {.abi = RANKTAP_MODE_ABI,
                                                 .name = "papi",
                                                 .help = "Hardware counters and top-down analysis",
                                                 .options = options,
                                                 .open = papi_open,
                                                 .thread_start = papi_thread_start,
                                                 .thread_stop = papi_thread_stop,
                                                 .read = papi_read_counters,
                                                 .flush = papi_flush,
                                                 .close = free};
