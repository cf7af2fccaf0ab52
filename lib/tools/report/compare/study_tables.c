#include "tools/report/compare/study_tables.h"

#include "table/units.h"
#include "tools/report/account.h"
#include "tools/report/plugin_tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct row_sum {
    uint32_t node;
    double value;
};

/* One table of one run. Rows that have one name are summed. */
struct reading {
    struct study *study;
    struct compared_columns compared;
    struct study_table table;
    profile_number divisor; /* Makes a time an average over ranks. */
    uint32_t ranks;

    struct text name; /* Of the current row. */
    profile_number value;
    ARRAY(struct row_sum) rows;
    struct map row_index;
    bool failed;
};

static void begin_table(struct reading *reading, const char *key, const char *title) {
    struct profile *tree = reading->study->tree;
    struct text name = {0};

    /* The prefix keeps it apart from the stored tables that are compared. */
    text_printf(&name, "%s %s", reading->table.is_account ? "run" : "sheet", key);
    reading->table.top = profile_table(tree, text_string(&name));
    reading->table.key = profile_string(tree, key);
    reading->table.title = profile_string(tree, title ? title : key);

    reading->failed |= name.failed;
    text_free(&name);
}

static void add_row(struct reading *reading, const char *name, const char *label, double value) {
    uint32_t node = profile_node(reading->study->tree, reading->table.top, label, name);
    uint32_t found = map_find(&reading->row_index, node);
    if (found < reading->rows.count) {
        reading->rows.items[found].value += value;
        return;
    }

    struct row_sum *row = ARRAY_ADD(reading->rows);
    if (row)
        *row = (struct row_sum){node, value};
    reading->failed |= !row || !map_add(&reading->row_index, node, reading->rows.count - 1);
}

static bool add_value(struct study_group *group, uint32_t node, double value) {
    struct study_region *region = study_values_at(group, node);
    if (!region)
        return false;

    region->runs++;
    repeats_add(&region->values[REGION_SELF], value, 1);
    return true;
}

static bool list_table(struct study *study, const struct study_table *table) {
    for (uint32_t i = 0; i < study->tables.count; i++) {
        if (study->tables.items[i].top == table->top)
            return true;
    }

    struct study_table *slot = ARRAY_ADD(study->tables);
    if (slot)
        *slot = *table;
    return slot != NULL;
}

/* The table's own node counts the runs that have it. */
static bool end_table(struct reading *reading, struct study_group *group) {
    bool done = !reading->failed && !reading->name.failed;
    if (done && reading->table.unit)
        done =
            list_table(reading->study, &reading->table) && add_value(group, reading->table.top, 0);

    for (uint32_t i = 0; done && i < reading->rows.count; i++)
        done = add_value(group, reading->rows.items[i].node, reading->rows.items[i].value);

    free(reading->rows.items);
    map_free(&reading->row_index);
    text_free(&reading->name);
    return done;
}

static bool add_account(struct study *study, struct study_group *group,
                        const struct summary *summary) {
    struct account account = account_of(summary);
    struct reading reading = {.study = study, .table.is_account = true};
    if (!account.count)
        return true;

    begin_table(&reading, "account", "Account of the run");
    reading.table.column = "time";
    reading.table.unit = "ns";

    for (uint32_t i = 0; i < account.count; i++) {
        const struct account_part *part = &account.parts[i];
        add_row(&reading, part->kind->key, part->kind->label, (double)part->ns);
    }
    return end_table(&reading, group);
}

/* The next five functions are a sheet's writer. */

static void read_heading(struct sheet *sheet) {
    begin_table(sheet->output, sheet->name, sheet->look.title);
}

static void read_column(struct sheet *sheet, const struct sheet_column *column) {
    struct reading *reading = sheet->output;
    const char *unit = column->unit ? column->unit : "count";
    if (strcmp(column->key, reading->compared.value) != 0)
        return;

    bool is_time = column->type == CELL_TIME || column->type == CELL_TIMES;
    if (is_time)
        unit = "ns";
    else if (column->type == CELL_BYTES)
        unit = "bytes";

    reading->divisor = column->type == CELL_TIME && reading->compared.is_sum ? reading->ranks : 1;
    reading->table.unit = profile_string(reading->study->tree, unit);
    reading->table.column = profile_string(reading->study->tree, column->key);
}

static void begin_row(struct sheet *sheet) {
    struct reading *reading = sheet->output;
    text_truncate(&reading->name, 0);
    reading->value = NAN;
}

static void read_cell(struct sheet *sheet, const struct sheet_column *column,
                      const struct sheet_cell *cell) {
    struct reading *reading = sheet->output;
    if (strcmp(column->key, reading->compared.value) == 0)
        reading->value = cell->times ? cell->times->avg : cell->number;
    if (strcmp(column->key, reading->compared.name) != 0)
        return;

    text_add(&reading->name, cell->text ? cell->text : "");
    for (uint32_t i = 0; cell->names && i < cell->name_count; i++) {
        text_add(&reading->name, i ? " > " : "");
        text_add(&reading->name, cell->names[i]);
    }

    if (cell->names && !cell->name_count)
        text_add(&reading->name, sheet->look.top_name);
}

static void end_row(struct sheet *sheet) {
    struct reading *reading = sheet->output;
    if (reading->table.unit && isfinite((double)reading->value))
        add_row(reading, text_string(&reading->name), "",
                (double)(reading->value / reading->divisor));
}

static bool add_sheet(struct study *study, struct study_group *group, const struct summary *summary,
                      const struct report_table *table) {
    /* As CSV, a sheet gives every row and every column that has a key. */
    static const struct sheet_writer writer = {.format = SHEET_CSV,
                                               .begin = read_heading,
                                               .column = read_column,
                                               .begin_row = begin_row,
                                               .cell = read_cell,
                                               .end_row = end_row};
    if (!table->compared.name)
        return true;

    struct reading reading = {.study = study, .compared = table->compared, .ranks = summary->ranks};
    struct sheet sheet = {.writer = &writer, .output = &reading, .name = table->name};
    reading.failed |=
        !report_table_write(&sheet, table, summary, &(struct render_options){.all = true});
    return end_table(&reading, group);
}

/* A plug-in's rows are compared by their first time, or else by their first column. */
static struct compared_columns columns_to_compare(const struct plugin_table *table,
                                                  const struct profile *profile) {
    const struct ranktap_table_column *first = table->description.columns, *chosen = first;
    while (chosen->metric && strcmp(plugin_column_unit(profile, chosen), "ns") != 0)
        chosen++;
    if (!chosen->metric)
        chosen = first;

    if (!chosen->metric)
        return (struct compared_columns){0};
    return (struct compared_columns){"path", plugin_column_key(chosen),
                                     chosen->across == RANKTAP_ACROSS_SUM};
}

static bool add_plugins(struct study *study, struct study_group *group,
                        const struct summary *summary) {
    struct plugin_tables tables;
    bool done = plugin_tables_list(&tables, summary->profile);

    for (uint32_t i = 0; done && i < tables.all.count; i++) {
        struct plugin_table *table = &tables.all.items[i];
        table->table.compared = columns_to_compare(table, summary->profile);
        done = add_sheet(study, group, summary, &table->table);
    }

    plugin_tables_free(&tables);
    return done;
}

bool study_tables_add(struct study *study, struct study_group *group,
                      const struct summary *summary) {
    bool done = add_account(study, group, summary);
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        for (const struct report_table *const *table = (*mode)->tables; table && *table; table++)
            done = done && add_sheet(study, group, summary, *table);
    }

    return done && add_plugins(study, group, summary);
}

static bool is_mode_option(const char *key) {
    return has_prefix(key, "opts:") && !has_prefix(key, "opts:output");
}

static bool has_options_of(const struct study_group *group, const struct study_group *other) {
    for (uint32_t i = 0; i < other->metadata->globals.count; i++) {
        const struct profile_global *option = &other->metadata->globals.items[i];
        const struct profile_global *own = profile_find_global(group->metadata, option->name);
        if (is_mode_option(option->name) && (!own || strcmp(own->value, option->value) != 0 ||
                                             strcmp(own->value, STUDY_VARIES) == 0))
            return false;
    }

    return true;
}

bool study_table_is_comparable(const struct study *study, const struct study_table *table) {
    const struct study_group *groups = study->groups.items;
    bool options_match = !table->is_account;
    for (uint32_t i = 0; i < study->groups.count; i++)
        options_match &=
            has_options_of(&groups[0], &groups[i]) && has_options_of(&groups[i], &groups[0]);

    bool has_rows = study->tree->nodes.items[table->top].first_child != PROFILE_NONE;
    return has_rows && (options_match || study_is_in_every_run(study, table->top));
}

bool study_table_has_times(const struct study_table *table) {
    return strcmp(table->unit, "ns") == 0;
}

void study_table_add_heading(struct text *text, const struct study_table *table) {
    text_add_printable(text, table->title);
    if (table->is_account)
        return;

    text_add(text, " (");
    text_add_printable(text, table->column);
    text_add_char(text, ')');
}

const char *study_row_label(const struct study *study, uint32_t row) {
    const struct profile_node *node = &study->tree->nodes.items[row];
    return *node->attribute ? node->attribute : node->name;
}

void study_table_add_amount(struct text *text, const struct study_table *table, double value) {
    if (strcmp(table->unit, "bytes") == 0)
        units_add_bytes(text, value);
    else
        units_add_value(text, value);
}
