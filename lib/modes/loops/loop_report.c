#include "modes/loops/loop_report.h"

#include "profile/timeseries.h"
#include "summary/caliper_table.h"

#include <math.h>
#include <stdlib.h>

static void add_loop_row(struct table *table, const struct profile *profile, uint32_t loop,
                         const timeseries_rows *rows) {
    struct spread iterations = caliper_spread_at(profile, loop, "loop.iterations");
    struct spread time = caliper_spread_at(profile, loop, "loop.time");
    profile_number slowest = NAN, fastest = NAN;

    for (uint32_t i = 0; i < rows->count; i++) {
        slowest = fminl(slowest, rows->items[i].min_rate);
        fastest = fmaxl(fastest, rows->items[i].max_rate);
    }

    text_add_printable(table_cell(table), profile->nodes.items[loop].name);
    caliper_table_add_count(table, iterations.max);
    caliper_table_add_seconds(table, time.max);
    caliper_table_add_number(table, 6, slowest);
    caliper_table_add_number(table, 6, fastest);
    caliper_table_add_number(table, 6, time.sum > 0 ? 1e9L * iterations.sum / time.sum : NAN);
}

static void add_iterations(const char *name, const timeseries_rows *rows,
                           const struct caliper_layout *layout, struct text *text) {
    static const char *const headings[] = {"Block", "Iterations", "Time (s)", "Iter/s"};
    struct table table = caliper_table_begin(layout);
    caliper_table_add_columns(&table, headings, COUNT_OF(headings));

    for (uint32_t i = 0; i < rows->count; i++) {
        caliper_table_add_count(&table, rows->items[i].first_iteration);
        caliper_table_add_count(&table, rows->items[i].iterations);
        caliper_table_add_seconds(&table, rows->items[i].ns);
        caliper_table_add_number(&table, 6, rows->items[i].avg_rate);
    }

    text_add(text, "\nIteration summary (");
    text_add_printable(text, name);
    text_add(text, "):\n-----------------\n\n");
    table_finish(&table, text);
}

void loop_report_write(const struct profile *profile, const struct spec_channel *channel,
                       struct text *text) {
    static const char *const headings[] = {"Iterations", "Time (s)", "Iter/s (min)", "Iter/s (max)",
                                           "Iter/s (avg)"};
    const struct profile_node *nodes = profile->nodes.items;
    struct caliper_layout layout = caliper_layout_of(channel);
    caliper_add_metadata(profile, &layout, text);

    uint32_t loops = profile_find_table(profile, TABLE_TIMESERIES);
    if (loops == PROFILE_NONE)
        return;

    struct table summary = caliper_table_begin(&layout);
    struct text overview = {0}, details = {0};
    table_column(&summary, TABLE_NAMES, "Loop");
    caliper_table_add_columns(&summary, headings, COUNT_OF(headings));

    for (uint32_t loop = nodes[loops].first_child; loop != PROFILE_NONE;
         loop = nodes[loop].next_sibling) {
        timeseries_rows rows = {0};
        text->failed |= !timeseries_list(profile, loop, &rows);
        add_loop_row(&summary, profile, loop, &rows);
        if (spec_enabled(channel, "timeseries") && rows.count)
            add_iterations(nodes[loop].name, &rows, &layout, &details);
        free(rows.items);
    }

    table_finish(&summary, &overview);
    if (spec_enabled(channel, "summary"))
        text_printf(text, "\nLoop summary:\n------------\n\n%s", text_string(&overview));
    text_add(text, text_string(&details));
    text->failed |= overview.failed || details.failed;

    text_free(&overview);
    text_free(&details);
}
