/* The tables of event counts and of top-down shares in the text report. */
#include "tools/report/text/page.h"

#include "modes/papi/report/counters.h"
#include "modes/papi/report/topdown.h"
#include "table/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_ROWS = 12, SHOWN_EVENTS = 4, SHOWN_THREADS = 8, DEEPEST_INDENT = 12 };

struct shown_events {
    ARRAY(const char *) names;
    bool with_self;
};

static void add_name(struct table *table, const struct profile *profile, uint32_t node) {
    const struct profile_node *at = &profile->nodes.items[node];
    table_add_spaces(table_cell(table),
                     2 * (size_t)(at->depth < DEEPEST_INDENT ? at->depth : DEEPEST_INDENT));
    text_add_printable(&table->cells, node == PROFILE_ROOT ? "(whole run)" : at->name);
}

/* These are laid out before what stands above them, so an empty page is no sign of being first. */
static void add_table(struct page *page, struct table *table) {
    text_add(&page->text, table->starts.count > table->columns.count ? "\n" : "");
    table_finish(table, &page->text);
}

static bool is_in_recipe(const struct recipe *recipe, const char *event) {
    for (uint32_t i = 0; recipe && i < recipe->events.count; i++) {
        if (strcmp(recipe->events.items[i].name, event) == 0)
            return true;
    }
    return false;
}

/* A recipe's events mean little by themselves, so they wait for --all. */
static void choose_events(struct shown_events *shown, struct page *page,
                          const struct profile *profile) {
    uint32_t cut = 0;
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        const char *event = counters_event(profile, metric), **slot;
        if (event && !page->options->all &&
            (shown->names.count == SHOWN_EVENTS || is_in_recipe(profile->recipe, event)))
            cut++;
        else if (event && (slot = ARRAY_ADD(shown->names)))
            *slot = event;
    }

    shown->with_self = page->options->all || shown->names.count <= SHOWN_EVENTS / 2;
    page_note_cut(page, cut, "counter");
}

static void add_count_headings(struct table *table, const struct shown_events *shown) {
    for (uint32_t i = 0; i < shown->names.count; i++) {
        text_add_printable(table_column(table, TABLE_RIGHT, ""), shown->names.items[i]);
        table_column(table, TABLE_RIGHT, "Self");
    }
    for (const struct counter_rate *rate = counter_rates; rate->key; rate++)
        table_column(table, TABLE_RIGHT, rate->heading);
}

static void add_counts(struct table *table, const struct shown_events *shown,
                       const struct summary *summary, uint32_t node) {
    for (uint32_t i = 0; i < shown->names.count; i++) {
        const char *event = shown->names.items[i];
        units_add_value(table_cell(table), counters_sum(summary, node, event, false));
        units_add_value(table_cell(table),
                        shown->with_self ? counters_sum(summary, node, event, true) : NAN);
    }

    for (const struct counter_rate *rate = counter_rates; rate->key; rate++) {
        double value = counters_rate(summary, node, rate);
        struct text *cell = table_cell(table);
        if (rate->is_share)
            units_add_percent(cell, value);
        else if (!isnan(value))
            text_printf(cell, "%.3f", value);
    }
}

static void add_count_table(struct page *page, const struct summary *summary,
                            const struct shown_events *shown, const struct outline *outline) {
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES,
                 counters_scaled(summary->profile) ? "Counts (scaled)" : "Counts");
    add_count_headings(&table, shown);

    for (uint32_t i = 0; i <= outline->nodes.count; i++) {
        uint32_t node = i ? outline->nodes.items[i - 1] : PROFILE_ROOT;
        if (isnan(counters_sum(summary, node, shown->names.items[0], false)))
            continue;
        add_name(&table, summary->profile, node);
        add_counts(&table, shown, summary, node);
    }

    add_table(page, &table);
}

static void add_thread_table(struct page *page, const struct summary *summary,
                             struct shown_events shown) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t top = profile_find_node(summary->profile, PROFILE_TABLES, TABLE_THREADS), count = 0;
    if (top == PROFILE_NONE || nodes[top].first_child == nodes[top].last_child)
        return;

    struct table table = page_table(page);
    shown.with_self = false;
    table_column(&table, TABLE_LEFT, "Thread");
    add_count_headings(&table, &shown);

    for (uint32_t row = nodes[top].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (++count > SHOWN_THREADS && !page->options->all)
            continue;
        text_add_printable(table_cell(&table), nodes[row].name);
        add_counts(&table, &shown, summary, row);
    }

    add_table(page, &table);
    page_note_cut(page, count > SHOWN_THREADS && !page->options->all ? count - SHOWN_THREADS : 0,
                  "thread");
}

static bool shows_part(const struct page *page, enum topdown_part part) {
    return page->options->all || topdown_parts[part].level == 1 || part == TOPDOWN_MEM_BOUND;
}

static void add_topdown_table(struct page *page, const struct summary *summary,
                              const struct outline *outline) {
    struct table table = page_table(page);
    text_add(table_column(&table, TABLE_NAMES, "Top-down"),
             counters_scaled(summary->profile) ? " (scaled)" : "");

    for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++)
        table_column(&table, TABLE_RIGHT, topdown_parts[part].heading);

    table_column(&table, TABLE_LEFT, "Bottleneck");
    for (uint32_t i = 0; i <= outline->nodes.count; i++) {
        uint32_t node = i ? outline->nodes.items[i - 1] : PROFILE_ROOT;
        struct topdown topdown;
        if (!topdown_at(&topdown, summary, node, false))
            continue;

        add_name(&table, summary->profile, node);
        for (enum topdown_part part = 0; part < TOPDOWN_PARTS; part++)
            units_add_percent(table_cell(&table),
                              shows_part(page, part) ? topdown.shares[part] : NAN);

        text_add(table_cell(&table), topdown.verdict);
    }

    add_table(page, &table);
}

/* Without papi.mpi, MPI calls have no counts, and must not take the rows of regions that do. */
static uint32_t rows_to_keep(const struct summary *summary, uint32_t metric) {
    uint32_t rows = SHOWN_ROWS;
    for (uint32_t node = PROFILE_ROOT;
         (node = profile_walk(summary->profile, PROFILE_ROOT, node)) != PROFILE_NONE;)
        rows += rows < 2 * SHOWN_ROWS && !profile_find_cell(summary->profile, node, metric);
    return rows;
}

void page_add_counters(struct page *page, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    uint32_t metric = 0;
    while (metric < profile->metrics.count && !counters_event(profile, metric))
        metric++;

    if (metric == profile->metrics.count)
        return;

    struct shown_events shown = {0};
    struct outline outline;
    struct outline_options cuts = page->options->outline;
    if (!page->options->all && !cuts.depth && !(cuts.min_share > 0))
        cuts.rows = rows_to_keep(summary, metric);

    page->text.failed |= !outline_build(&outline, summary, PROFILE_ROOT, &cuts);
    choose_events(&shown, page, profile);
    if (shown.names.count) {
        add_count_table(page, summary, &shown, &outline);
        add_thread_table(page, summary, shown);
    }

    if (profile->recipe)
        add_topdown_table(page, summary, &outline);
    outline_free(&outline);
    free(shown.names.items);
}
