#include "tools/report/compare/compare.h"

#include "table/glyphs.h"
#include "table/units.h"
#include "tools/report/compare/study_tables.h"
#include "tools/report/text/page.h"

#include <math.h>

enum { SHOWN_REGIONS = 10, SHOWN_SHEET_ROWS = 5, FIGURES_WIDTH = 44 };

static void add_heading(struct page *page, const struct scaling *scaling) {
    struct text line = {0};
    text_printf(&line, "%s scaling by ", scaling->weak ? "Weak" : "Strong");
    text_add_printable(&line, scaling->key ? scaling->key : "ranks");
    text_add(&line, ", relative to ");
    text_add_printable(&line, scaling->points.items[0].group->label);
    page_add_paragraph(page, &line);

    for (uint32_t i = 0; i < scaling->notes.count; i++) {
        text_add(&line, text_string(&scaling->notes.items[i]));
        page_add_paragraph(page, &line);
    }
}

static void add_point(struct table *table, const struct scaling *scaling,
                      const struct scaling_point *point, struct time_scale scale) {
    const struct study_group *group = point->group;
    struct repeats time = group->values[RUN_TIME];
    text_add_printable(table_cell(table), scaling->key ? group->label : "");
    units_add_value(table_cell(table), group->sizes_differ ? NAN : (profile_number)group->size);
    units_add_count(table_cell(table), group->runs);
    units_add_scaled(table_cell(table), scale, time.mean);
    units_add_percent(table_cell(table), repeats_spread(time) / time.mean);
    text_printf(table_cell(table), "%.2f", point->speedup);
    units_add_percent(table_cell(table), point->efficiency);
    glyphs_add_bar(table_cell(table), point->efficiency);

    for (enum run_quantity quantity = RUN_MPI_SHARE; quantity < RUN_QUANTITIES; quantity++)
        units_add_percent(table_cell(table), repeats_mean(group->values[quantity]));
}

static void add_points(struct page *page, const struct scaling *scaling, struct time_scale scale) {
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, scaling->key ? scaling->key : "");
    table_column(&table, TABLE_RIGHT, "Ranks");
    table_column(&table, TABLE_RIGHT, "Runs");
    text_add(table_column(&table, TABLE_RIGHT, "Time "), scale.unit);
    table_column(&table, TABLE_RIGHT, "Spread");
    table_column(&table, TABLE_RIGHT, "Speed-up");
    table_column(&table, TABLE_RIGHT, "Efficiency");
    table_spare_column(&table, TABLE_LEFT, "", 3);
    table_spare_column(&table, TABLE_RIGHT, "In MPI", 1);
    table_spare_column(&table, TABLE_RIGHT, "Parallel", 2);
    table_spare_column(&table, TABLE_RIGHT, "Balance", 1);
    table_spare_column(&table, TABLE_RIGHT, "Comm", 1);

    for (uint32_t i = 0; i < scaling->points.count; i++)
        add_point(&table, scaling, &scaling->points.items[i], scale);
    page_add_table(page, &table);
}

static void add_regions(struct page *page, const struct scaling *scaling, struct time_scale scale) {
    const struct scaling_point *points = scaling->points.items;
    uint32_t last = scaling->points.count - 1;
    struct table table = page_table(page);

    table_column(&table, TABLE_NAMES, "Stops scaling (self time)");
    table_column(&table, TABLE_RIGHT, "From");
    text_add_printable(table_column(&table, TABLE_RIGHT, "At "), points[0].group->label);
    text_add_printable(table_column(&table, TABLE_RIGHT, "At "), points[last].group->label);
    text_add(table_column(&table, TABLE_RIGHT, "Lost "), scale.unit);
    table_spare_column(&table, TABLE_RIGHT, "Of run", 1);

    uint32_t shown = page_rows_to_show(page, scaling->regions.count, SHOWN_REGIONS);
    for (uint32_t i = 0; i < shown; i++) {
        const struct scaling_region *region = &scaling->regions.items[i];
        study_add_path(table_cell(&table), scaling->study, region->node,
                       page_width_less(page, FIGURES_WIDTH));
        text_add_printable(table_cell(&table), points[region->stops_at].group->label);
        units_add_scaled(table_cell(&table), scale, scaling_self_ns(scaling, 0, region->node));
        units_add_scaled(table_cell(&table), scale, scaling_self_ns(scaling, last, region->node));
        units_add_scaled(table_cell(&table), scale, region->lost_ns);
        units_add_percent(table_cell(&table),
                          region->lost_ns / points[last].group->values[RUN_TIME].mean);
    }

    page_add_table(page, &table);
    page_note_cut(page, scaling->regions.count - shown, "region");
    if (last && !shown)
        text_add(&page->text, "\nNo region stops scaling.\n");
}

/* A narrow terminal keeps the first point and the last. */
static struct table begin_sheet(const struct page *page, const struct scaling *scaling,
                                const struct study_table *compared, struct time_scale scale) {
    struct table table = page_table(page);
    struct text *heading = table_column(&table, TABLE_NAMES, "");
    study_table_add_heading(heading, compared);
    if (study_table_has_times(compared))
        text_printf(heading, ", %s", scale.unit);

    for (uint32_t i = 0; i < scaling->points.count; i++) {
        unsigned spare = i + 1 < scaling->points.count ? i : 0;
        text_add_printable(table_spare_column(&table, TABLE_RIGHT, "At ", spare),
                           scaling->points.items[i].group->label);
    }

    return table;
}

static bool is_worth_a_line(const struct scaling *scaling, const struct study_table *table,
                            uint32_t row) {
    for (uint32_t i = 0; study_table_has_times(table) && i < scaling->points.count; i++) {
        double run_ns = scaling->points.items[i].group->values[RUN_TIME].mean;
        if (scaling_self_ns(scaling, i, row) >= PAGE_LEAST_SHARE * run_ns)
            return true;
    }

    return !study_table_has_times(table);
}

/* Returns how many rows it left out. */
static uint32_t add_sheet(struct page *page, const struct scaling *scaling,
                          const struct scaling_sheet *sheet, struct time_scale scale) {
    const struct study_table *compared = sheet->table;
    struct table table = begin_sheet(page, scaling, compared, scale);
    uint32_t shown = 0, most = compared->is_account ? sheet->rows.count : SHOWN_SHEET_ROWS;

    for (uint32_t i = 0; i < sheet->rows.count; i++) {
        uint32_t row = sheet->rows.items[i];
        if (!page->options->all && (shown >= most || !is_worth_a_line(scaling, compared, row)))
            continue;

        text_add_printable(table_cell(&table), study_row_label(scaling->study, row));
        for (uint32_t point = 0; point < scaling->points.count; point++) {
            double value = scaling_self_ns(scaling, point, row);
            if (study_table_has_times(compared))
                units_add_scaled(table_cell(&table), scale, value);
            else
                study_table_add_amount(table_cell(&table), compared, value);
        }
        shown++;
    }

    page_add_table(page, &table);
    return compared->is_account ? 0 : sheet->rows.count - shown;
}

static void add_sheets(struct page *page, const struct scaling *scaling, struct time_scale scale) {
    uint64_t left_out = 0;
    for (uint32_t i = 0; i < scaling->sheets.count; i++)
        left_out += add_sheet(page, scaling, &scaling->sheets.items[i], scale);
    page_note_cut(page, left_out, "table row");
}

bool scaling_write_text(FILE *out, const struct scaling *scaling,
                        const struct render_options *options) {
    struct page page = {.options = options};
    struct time_scale scale =
        units_time_scale(scaling->points.items[0].group->values[RUN_TIME].mean);

    add_heading(&page, scaling);
    add_points(&page, scaling, scale);
    add_regions(&page, scaling, scale);
    add_sheets(&page, scaling, scale);
    return page_finish(&page, out);
}
