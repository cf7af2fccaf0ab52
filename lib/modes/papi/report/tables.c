#include "modes/papi/report/tables.h"

#include "modes/papi/report/counters.h"
#include "modes/papi/report/topdown.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_ROWS = 12, SHOWN_EVENTS = 4, SHOWN_THREADS = 8 };

struct shown_events {
    ARRAY(const char *) names;
    uint32_t left_out;
    bool with_self;
};

/* The first metric that counts an event, or PROFILE_NONE. */
static uint32_t first_counter(const struct profile *profile) {
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        if (counters_event(profile, metric))
            return metric;
    }

    return PROFILE_NONE;
}

static bool is_in_recipe(const struct recipe *recipe, const char *event) {
    for (uint32_t i = 0; recipe && i < recipe->events.count; i++) {
        if (strcmp(recipe->events.items[i].name, event) == 0)
            return true;
    }

    return false;
}

/* A recipe's events mean little by themselves, so people see them only with --all. */
static struct shown_events choose_events(struct sheet *sheet, const struct table_request *request) {
    const struct profile *profile = request->summary->profile;
    bool hides_recipe = sheet_is_for_people(sheet) && !request->options->all;
    struct shown_events shown = {0};

    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        const char *event = counters_event(profile, metric);
        if (!event)
            continue;

        bool is_full = sheet->is_short && shown.names.count == SHOWN_EVENTS;
        if (is_full || (hides_recipe && is_in_recipe(profile->recipe, event))) {
            shown.left_out++;
            continue;
        }

        const char **slot = ARRAY_ADD(shown.names);
        if (slot)
            *slot = event;
        else
            sheet->failed = true;
    }

    return shown;
}

static void add_count_columns(struct sheet *sheet, const struct shown_events *shown) {
    for (uint32_t i = 0; i < shown->names.count; i++) {
        const char *event = shown->names.items[i];
        sheet_add_column(
            sheet, (struct sheet_column){.key = event, .heading = event, .foreign_key = true});
        if (shown->with_self)
            sheet_add_column(sheet,
                             (struct sheet_column){.key = sheet_string(sheet, "%s.self", event),
                                                   .heading = "Self",
                                                   .foreign_key = true});
    }

    for (const struct counter_rate *rate = counter_rates; rate->key; rate++) {
        enum cell_type type = rate->is_share ? CELL_SHARE : CELL_RATIO;
        sheet_add_column(
            sheet, (struct sheet_column){.key = rate->key, .heading = rate->heading, .type = type});
    }
}

static void add_counts(struct sheet *sheet, const struct shown_events *shown,
                       const struct summary *summary, uint32_t node) {
    for (uint32_t i = 0; i < shown->names.count; i++) {
        sheet_add_number(sheet, counters_sum(summary, node, shown->names.items[i], false));
        if (shown->with_self)
            sheet_add_number(sheet, counters_sum(summary, node, shown->names.items[i], true));
    }

    for (const struct counter_rate *rate = counter_rates; rate->key; rate++)
        sheet_add_number(sheet, counters_rate(summary, node, rate));
}

/* Without papi.mpi, MPI calls have no counts, and must not take the rows of regions that do. */
static uint32_t rows_to_keep(const struct profile *profile) {
    uint32_t metric = first_counter(profile), rows = SHOWN_ROWS;
    for (uint32_t node = profile_walk(profile, PROFILE_ROOT, PROFILE_ROOT);
         node != PROFILE_NONE && rows < 2 * SHOWN_ROWS;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (!profile_find_cell(profile, node, metric))
            rows++;
    }

    return rows;
}

/* The regions that may get a row after the whole run's. */
static struct outline list_regions(struct sheet *sheet, const struct table_request *request) {
    struct outline_options cuts = request->options->outline;
    if (sheet->is_short && !cuts.depth && !(cuts.min_share > 0))
        cuts.rows = rows_to_keep(request->summary->profile);

    struct outline outline;
    sheet->failed |= !outline_build(&outline, request->summary, PROFILE_ROOT, &cuts);
    return outline;
}

static void add_region_column(struct sheet *sheet, const struct profile *profile,
                              const char *heading) {
    if (counters_scaled(profile))
        heading = sheet_string(sheet, "%s (scaled)", heading);
    sheet_add_column(sheet,
                     (struct sheet_column){.key = "path", .heading = heading, .type = CELL_PATH});
}

static void add_counts_row(struct sheet *sheet, const struct shown_events *shown,
                           const struct summary *summary, uint32_t node) {
    if (!shown->names.count || isnan(counters_sum(summary, node, shown->names.items[0], false)) ||
        !sheet_add_row(sheet))
        return;

    sheet_add_path(sheet, summary->profile, PROFILE_ROOT, node);
    add_counts(sheet, shown, summary, node);
}

static void fill_counts(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    if (first_counter(summary->profile) == PROFILE_NONE)
        return;

    struct shown_events shown = choose_events(sheet, request);
    shown.with_self = !sheet->is_short || shown.names.count <= SHOWN_EVENTS / 2;

    add_region_column(sheet, summary->profile, "Counts");
    add_count_columns(sheet, &shown);
    sheet_begin(sheet, (struct sheet_look){.title = "Counters",
                                           .hint = "Summed over ranks.",
                                           .row_noun = "counter",
                                           .top_name = "(whole run)"});
    sheet->left_out = shown.left_out;

    struct outline outline = list_regions(sheet, request);
    add_counts_row(sheet, &shown, summary, PROFILE_ROOT);
    for (uint32_t i = 0; i < outline.nodes.count; i++)
        add_counts_row(sheet, &shown, summary, outline.nodes.items[i]);

    outline_free(&outline);
    free(shown.names.items);
}

static void fill_thread_counts(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t top = profile_find_table(summary->profile, TABLE_THREADS);
    if (top == PROFILE_NONE || first_counter(summary->profile) == PROFILE_NONE)
        return;

    /* A lone thread's counts are those of the whole run. */
    if (sheet_is_for_people(sheet) && nodes[top].first_child == nodes[top].last_child)
        return;

    struct shown_events shown = choose_events(sheet, request);
    sheet_add_column(
        sheet, (struct sheet_column){.key = "thread", .heading = "Thread", .type = CELL_TEXT});
    add_count_columns(sheet, &shown);
    sheet_begin(sheet, (struct sheet_look){.title = "Counters by thread",
                                           .short_rows = SHOWN_THREADS,
                                           .row_noun = "thread"});

    for (uint32_t row = nodes[top].first_child; shown.names.count && row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (!sheet_add_row(sheet))
            continue;
        sheet_add_text(sheet, nodes[row].name);
        add_counts(sheet, &shown, summary, row);
    }

    free(shown.names.items);
}

static void add_topdown_row(struct sheet *sheet, const struct summary *summary, uint32_t node) {
    struct topdown topdown;
    if (!topdown_at(&topdown, summary, node, false) || !sheet_add_row(sheet))
        return;

    sheet_add_path(sheet, summary->profile, PROFILE_ROOT, node);
    for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++)
        sheet_add_number(sheet, topdown.shares[part]);
    sheet_add_text(sheet, topdown.verdict);
}

static void fill_topdown(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    if (!summary->profile->recipe || first_counter(summary->profile) == PROFILE_NONE)
        return;

    add_region_column(sheet, summary->profile, "Top-down");
    for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++) {
        struct sheet_column column = {.key = topdown_parts[part].name, .type = CELL_SHARE};
        if (!sheet->is_short || topdown_parts[part].level == 1 || part == TOPDOWN_MEM_BOUND)
            column.heading = topdown_parts[part].heading;
        sheet_add_column(sheet, column);
    }

    sheet_add_column(
        sheet, (struct sheet_column){.key = "verdict", .heading = "Bottleneck", .type = CELL_TEXT});
    sheet_begin(sheet, (struct sheet_look){.top_name = "(whole run)"});

    struct outline outline = list_regions(sheet, request);
    add_topdown_row(sheet, summary, PROFILE_ROOT);
    for (uint32_t i = 0; i < outline.nodes.count; i++)
        add_topdown_row(sheet, summary, outline.nodes.items[i]);
    outline_free(&outline);
}

/* JSON has these values in each region, from report.c. */
const struct report_table counts_table = {.name = "counters", .fill = fill_counts};
const struct report_table thread_counts_table = {.name = "thread_counters",
                                                 .fill = fill_thread_counts};
const struct report_table topdown_table = {
    .name = "topdown", .fill = fill_topdown, .not_on_page = true};
