#include "summary/caliper_table.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_NAME_WIDTH = 48, SHORTEST_NAME = 8 };

struct caliper_layout caliper_layout_of(const struct spec_channel *channel) {
    const char *width = spec_value(channel, "max_column_width");
    return (struct caliper_layout){
        .metadata = spec_enabled(channel, "print.metadata"),
        .one_rank = !spec_aggregates(channel),
        .max_column_width = width ? (unsigned)strtoul(width, NULL, 10) : 0,
    };
}

void caliper_table_add_name(struct table *table, uint32_t level, const char *name) {
    size_t indent = 2 * (size_t)level;
    size_t widest = table->name_width > SHORTEST_NAME ? table->name_width - SHORTEST_NAME : 0;

    table_add_spaces(table_cell(table), indent < widest ? indent : widest);
    text_add_printable(&table->cells, name);
}

struct table caliper_table_begin(const struct caliper_layout *layout) {
    return (struct table){.caliper = true,
                          .name_width = layout->max_column_width ? layout->max_column_width
                                                                 : DEFAULT_NAME_WIDTH};
}

void caliper_table_add_columns(struct table *table, const char *const *headings, size_t count) {
    for (size_t i = 0; i < count; i++)
        table_column(table, TABLE_RIGHT, headings[i]);
}

void caliper_table_add_number(struct table *table, int decimals, profile_number value) {
    struct text *cell = table_cell(table);
    if (!isfinite(value))
        return;
    locale_t previous = uselocale(text_locale());
    text_printf(cell, "%.*Lf", decimals, value);
    uselocale(previous);
}

void caliper_table_add_count(struct table *table, profile_number count) {
    caliper_table_add_number(table, 0, count);
}

void caliper_table_add_seconds(struct table *table, profile_number ns) {
    caliper_table_add_number(table, 6, ns / 1e9L);
}

void caliper_table_add_percent(struct table *table, profile_number part, profile_number whole) {
    caliper_table_add_number(table, 6, whole > 0 ? 100 * part / whole : 0);
}

struct spread caliper_spread_at(const struct profile *profile, uint32_t node, const char *metric) {
    return spread_of_metric(profile, node, metric, PROFILE_NONE);
}

void caliper_add_metadata(const struct profile *profile, const struct caliper_layout *layout,
                          struct text *text) {
    if (!layout->metadata)
        return;

    struct table table = {.caliper = true, .headless = true};
    table_column(&table, TABLE_LEFT, "");
    table_column(&table, TABLE_LEFT, "");
    table_column(&table, TABLE_LEFT, "");

    for (uint32_t i = 0; i < profile->globals.count; i++) {
        text_add_printable(table_cell(&table), profile->globals.items[i].name);
        text_add(table_cell(&table), ":");
        text_add_printable(table_cell(&table), profile->globals.items[i].value);
    }

    table_finish(&table, text);
}
