#include "tools/report/compare/compare.h"

#include "table/units.h"
#include "tools/report/compare/study_tables.h"
#include "tools/report/text/page.h"

#include <math.h>
#include <string.h>

enum {
    SHOWN_REGIONS = 20,
    SHOWN_ROWS = 10,
    SHOWN_SHEET_ROWS = 5,
    SHOWN_FACTS = 8,
    FIGURES_WIDTH = 56
};

/* Changes in time below this share of the run are left for --all. */
static const double LEAST_CHANGE = 0.005;

static void add_sides(struct page *page, const struct diff *diff, struct time_scale scale) {
    struct table table = page_table(page);
    table_column(&table, TABLE_LEFT, "");
    table_column(&table, TABLE_NAMES, "From");
    table_column(&table, TABLE_RIGHT, "Runs");
    table_column(&table, TABLE_RIGHT, "Ranks");
    text_add(table_column(&table, TABLE_RIGHT, "Time "), scale.unit);
    table_column(&table, TABLE_RIGHT, "Spread");
    table_spare_column(&table, TABLE_RIGHT, "In MPI", 1);
    table_spare_column(&table, TABLE_RIGHT, "Balance", 2);

    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        const struct study_group *group = &diff->study->groups.items[side];
        struct repeats time = group->values[RUN_TIME];
        text_add(table_cell(&table), side == DIFF_OLD ? "Old" : "New");
        text_add_printable(table_cell(&table), diff->names[side]);
        units_add_count(table_cell(&table), group->runs);
        units_add_value(table_cell(&table),
                        group->sizes_differ ? NAN : (profile_number)group->size);
        units_add_scaled(table_cell(&table), scale, time.mean);
        units_add_percent(table_cell(&table), repeats_spread(time) / time.mean);
        units_add_percent(table_cell(&table), repeats_mean(group->values[RUN_MPI_SHARE]));
        units_add_percent(table_cell(&table), repeats_mean(group->values[RUN_LOAD_BALANCE]));
    }

    page_add_table(page, &table);
}

static bool changed_in_time(const struct diff *diff, const struct diff_region *region) {
    struct change self = region->changes[REGION_SELF];
    return change_exceeds_noise(self) &&
           fabs(change_amount(self)) >= LEAST_CHANGE * diff->time.old_value;
}

static bool stands_out(const struct diff *diff, const struct diff_region *region) {
    return strcmp(region->status, "both") != 0 ||
           change_exceeds_noise(region->changes[REGION_CALLS]) ||
           change_exceeds_noise(region->changes[REGION_BYTES]) || changed_in_time(diff, region);
}

static void add_growth(struct text *text, struct change change) {
    double share = change_share(change);
    if (change_exceeds_noise(change) && isfinite(share))
        text_printf(text, "%+.*f%%", fabs(share) < 0.1, 100 * share);
    else if (change_exceeds_noise(change))
        text_add(text, "from 0");
}

static void add_region(struct table *table, const struct diff_region *region,
                       struct time_scale scale) {
    struct change self = region->changes[REGION_SELF];
    units_add_scaled(table_cell(table), scale, self.old_value);
    units_add_scaled(table_cell(table), scale, self.new_value);
    text_printf(table_cell(table), "%+.*Lf", scale.decimals, change_amount(self) / scale.ns);
    units_add_scaled(table_cell(table), scale, self.noise);

    if (strcmp(region->status, "both") == 0) {
        add_growth(table_cell(table), self);
        add_growth(table_cell(table), region->changes[REGION_CALLS]);
        add_growth(table_cell(table), region->changes[REGION_BYTES]);
    } else {
        text_add(table_cell(table), region->status);
        table_cell(table);
        table_cell(table);
    }
}

static struct table begin_changes(const struct page *page, const char *heading,
                                  struct time_scale scale) {
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, heading);
    text_add(table_spare_column(&table, TABLE_RIGHT, "Old ", 1), scale.unit);
    text_add(table_spare_column(&table, TABLE_RIGHT, "New ", 2), scale.unit);
    table_column(&table, TABLE_RIGHT, "Change");
    table_spare_column(&table, TABLE_RIGHT, "Noise", 3);
    table_column(&table, TABLE_RIGHT, "Time");
    table_column(&table, TABLE_RIGHT, "Calls");
    table_column(&table, TABLE_RIGHT, "Bytes");
    return table;
}

static void add_regions(struct page *page, const struct diff *diff, struct time_scale scale) {
    struct table table = begin_changes(page, "Region (self time)", scale);
    uint32_t shown = 0;
    for (uint32_t i = 0; i < diff->regions.count; i++) {
        const struct diff_region *region = &diff->regions.items[i];
        if (!page->options->all && (shown >= SHOWN_REGIONS || !stands_out(diff, region)))
            continue;
        study_add_path(table_cell(&table), diff->study, region->node,
                       page_width_less(page, FIGURES_WIDTH));
        add_region(&table, region, scale);
        shown++;
    }

    page_add_table(page, &table);
    page_note_cut(page, diff->regions.count - shown, "less changed region");
}

/* A row may be absent from one side by chance, as with sampling, so only time counts here. */
static void add_table(struct page *page, const struct diff *diff, const struct diff_table *changes,
                      struct time_scale scale) {
    struct table table = begin_changes(page, changes->compared->heading, scale);
    uint32_t shown = 0;

    for (uint32_t i = 0; i < changes->rows.count; i++) {
        const struct diff_region *row = &changes->rows.items[i];
        if (!page->options->all && (shown >= SHOWN_ROWS || !changed_in_time(diff, row)))
            continue;

        const char *name = diff->study->tree->nodes.items[row->node].name;
        changes->compared->add_name(table_cell(&table), name, page->options->all);
        add_region(&table, row, scale);
        shown++;
    }

    page_add_table(page, &table);
    page_note_cut(page, changes->rows.count - shown, changes->compared->cut_noun);
}

static void add_amounts(struct table *table, const struct study_table *compared,
                        const struct diff_region *row) {
    struct change change = row->changes[REGION_SELF];
    study_table_add_amount(table_cell(table), compared, change.old_value);
    study_table_add_amount(table_cell(table), compared, change.new_value);

    if (strcmp(row->status, "both") == 0)
        add_growth(table_cell(table), change);
    else
        text_add(table_cell(table), row->status);
}

static struct table begin_amounts(const struct page *page, const char *heading) {
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, heading);
    table_column(&table, TABLE_RIGHT, "Old");
    table_column(&table, TABLE_RIGHT, "New");
    table_column(&table, TABLE_RIGHT, "Change");
    return table;
}

static bool is_worth_a_line(const struct diff *diff, const struct study_table *table,
                            const struct diff_region *row) {
    struct change change = row->changes[REGION_SELF];
    if (table->is_account)
        return fmax(change.old_value, change.new_value) >= PAGE_LEAST_SHARE * diff->time.old_value;
    return study_table_has_times(table) ? changed_in_time(diff, row) : change_exceeds_noise(change);
}

static void add_sheet(struct page *page, const struct diff *diff, const struct diff_sheet *sheet,
                      struct time_scale scale, uint64_t *left_out) {
    const struct study_table *compared = sheet->table;
    bool has_times = study_table_has_times(compared);
    struct text heading = {0};
    study_table_add_heading(&heading, compared);

    struct table table = has_times ? begin_changes(page, text_string(&heading), scale)
                                   : begin_amounts(page, text_string(&heading));
    uint32_t shown = 0, most = compared->is_account ? sheet->rows.count : SHOWN_SHEET_ROWS;

    for (uint32_t i = 0; i < sheet->rows.count; i++) {
        const struct diff_region *row = &sheet->rows.items[i];
        if (!page->options->all && (shown >= most || !is_worth_a_line(diff, compared, row)))
            continue;

        text_add_printable(table_cell(&table), study_row_label(diff->study, row->node));
        if (has_times)
            add_region(&table, row, scale);
        else
            add_amounts(&table, compared, row);
        shown++;
    }

    page_add_table(page, &table);
    page->text.failed |= heading.failed;
    text_free(&heading);
    *left_out += compared->is_account ? 0 : sheet->rows.count - shown;
}

/* Either the account, or the other tables. */
static void add_sheets(struct page *page, const struct diff *diff, struct time_scale scale,
                       bool is_account) {
    uint64_t left_out = 0;
    for (uint32_t i = 0; i < diff->sheets.count; i++) {
        if (diff->sheets.items[i].table->is_account == is_account)
            add_sheet(page, diff, &diff->sheets.items[i], scale, &left_out);
    }

    page_note_cut(page, left_out, "less changed table row");
}

static void add_shortened(struct table *table, const char *string, size_t width) {
    struct text printable = {0};
    text_add_printable(&printable, string);
    table_add_shortened(table_cell(table), text_string(&printable), width, "...");
    table->cells.failed |= printable.failed;
    text_free(&printable);
}

static void add_facts(struct page *page, const struct diff *diff) {
    size_t width = page_width_less(page, 4) / 8;
    struct table table = page_table(page);
    table_column(&table, TABLE_LEFT, "Metadata");
    table_column(&table, TABLE_LEFT, "Old");
    table_column(&table, TABLE_LEFT, "New");

    uint32_t shown = page_rows_to_show(page, diff->facts.count, SHOWN_FACTS);
    for (uint32_t i = 0; i < shown; i++) {
        const struct diff_fact *fact = &diff->facts.items[i];
        add_shortened(&table, fact->key, 2 * width);
        for (enum diff_side side = 0; side < DIFF_SIDES; side++)
            add_shortened(&table, fact->values[side] ? fact->values[side] : "(absent)", 3 * width);
    }

    page_add_table(page, &table);
    page_note_cut(page, diff->facts.count - shown, "metadata key");
}

bool diff_write_text(FILE *out, const struct diff *diff, const struct render_options *options) {
    struct page page = {.options = options};
    struct time_scale scale = units_time_scale(fmax(diff->time.old_value, diff->time.new_value));
    struct text line = {0};

    diff_add_verdict(&line, diff);
    page_add_paragraph(&page, &line);
    add_sides(&page, diff, scale);
    add_sheets(&page, diff, scale, true);
    add_regions(&page, diff, scale);
    for (uint32_t i = 0; i < diff->tables.count; i++)
        add_table(&page, diff, &diff->tables.items[i], scale);
    add_sheets(&page, diff, scale, false);
    add_facts(&page, diff);
    return page_finish(&page, out);
}
