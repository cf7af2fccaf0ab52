#include "tools/report/plugin_tables.h"

#include "base/file.h"
#include "table/declaration.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT_ROWS = 8, STATISTICS = 4 };

const char *plugin_column_unit(const struct profile *profile,
                               const struct ranktap_table_column *column) {
    uint32_t metric = profile_find_metric(profile, column->metric);
    return metric == PROFILE_NONE ? "" : profile->metrics.items[metric].unit;
}

const char *plugin_column_key(const struct ranktap_table_column *column) {
    static const char *const taken[][2] = {{"name", "column.name"},
                                           {"path", "column.path"},
                                           {"file", "column.file"},
                                           {"ranks", "column.ranks"},
                                           {"complete", "column.complete"}};

    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        if (strcmp(column->key, taken[i][0]) == 0)
            return taken[i][1];
    }

    return column->key;
}

profile_number plugin_cell(const struct summary *summary, uint32_t row,
                           const struct ranktap_table_column *column) {
    uint32_t metric = profile_find_metric(summary->profile, column->metric);
    struct spread values = summary_measured(summary, row, metric);

    switch (column->across) {
    case RANKTAP_ACROSS_AVG:
        return values.avg;
    case RANKTAP_ACROSS_MIN:
        return values.min;
    case RANKTAP_ACROSS_MAX:
        return values.max;
    default:
        return values.sum;
    }
}

static void add_column(struct sheet *sheet, const struct summary *summary,
                       const struct ranktap_table_column *given) {
    struct sheet_column column = {.key = plugin_column_key(given),
                                  .heading = given->heading,
                                  .drop_order = given->drop_order,
                                  .foreign_key = true};

    const char *unit = plugin_column_unit(summary->profile, given);
    if (strcmp(unit, "ns") == 0)
        column.type = CELL_TIME;
    else if (strcmp(unit, "bytes") == 0)
        column.type = CELL_BYTES;
    else if (*unit && strcmp(unit, "count") != 0)
        column.unit = unit;

    sheet_add_column(sheet, column);
}

static void add_row(struct sheet *sheet, const struct summary *summary,
                    const struct plugin_table *table, uint32_t row) {
    if (!sheet_add_row(sheet))
        return;

    sheet_add_text(sheet, row == table->node ? "" : summary->profile->nodes.items[row].name);
    sheet_add_path(sheet, summary->profile, table->node, row);
    for (size_t i = 0; table->description.columns[i].metric; i++)
        sheet_add_number(sheet, plugin_cell(summary, row, &table->description.columns[i]));
}

struct sorting {
    const struct summary *summary;
    const struct ranktap_table_column *column;
};

static profile_number sort_key(const void *context, uint32_t row) {
    const struct sorting *sorting = context;
    return sorting->column->metric ? plugin_cell(sorting->summary, row, sorting->column) : NAN;
}

static void fill(struct sheet *sheet, const struct table_request *request) {
    const struct plugin_table *table = (const struct plugin_table *)request->table;
    const struct ranktap_table *description = &table->description;
    const struct summary *summary = request->summary;

    sheet_add_column(sheet, (struct sheet_column){.key = "name", .type = CELL_TEXT});
    sheet_add_column(sheet, (struct sheet_column){.key = "path",
                                                  .heading = description->row_heading,
                                                  .type = CELL_PATH});
    for (size_t i = 0; description->columns[i].metric; i++)
        add_column(sheet, summary, &description->columns[i]);

    bool has_own_values = table->node != PROFILE_NONE && summary_entered(summary, table->node);
    sheet_begin(sheet, (struct sheet_look){.title = description->title,
                                           .row_noun = "table row",
                                           .top_name = has_own_values ? "(whole table)" : NULL});
    if (has_own_values)
        add_row(sheet, summary, table, table->node);

    struct sorting sorting = {summary, &description->columns[0]};
    struct outline_options order = {
        .rows = sheet->is_short ? SHORT_ROWS : 0, .key = sort_key, .key_context = &sorting};
    struct outline outline;
    sheet->failed |= !outline_build(&outline, summary, table->node, &order);
    for (uint32_t i = 0; i < outline.nodes.count; i++)
        add_row(sheet, summary, table, outline.nodes.items[i]);

    sheet->left_out += outline.cut;
    outline_free(&outline);
}

static struct plugin_table *plugin_tables_find(const struct plugin_tables *tables,
                                               const char *name) {
    uint64_t hash = hash_string(0, name);
    for (uint32_t cursor = 0, i; (i = map_next(&tables->by_name, hash, &cursor)) != MAP_NONE;) {
        if (strcmp(tables->all.items[i].table.name, name) == 0)
            return &tables->all.items[i];
    }

    return NULL;
}

static bool is_new_to_reports(const struct plugin_tables *tables, const char *name) {
    return !plugin_tables_find(tables, name) && strcmp(name, TABLE_FUNCTIONS) != 0 &&
           strcmp(name, TABLE_THREADS) != 0 && !modes_show_table(name);
}

/* NULL when memory runs out. */
static struct plugin_table *add_table(struct plugin_tables *tables, const struct profile *profile,
                                      const char *name) {
    struct plugin_table *table = ARRAY_ADD(tables->all);
    if (!table)
        return NULL;

    table->table = (struct report_table){.name = name, .fill = fill};
    table->node = profile_find_table(profile, name);
    return map_add(&tables->by_name, hash_string(0, name), tables->all.count - 1) ? table : NULL;
}

/* If ranks describe a table differently, the first description counts. */
static bool add_declared(struct plugin_tables *tables, const struct profile *profile) {
    for (uint32_t i = 0; i < profile->rank_facts.count; i++) {
        const struct profile_rank_fact *fact = &profile->rank_facts.items[i];
        const char *name = skip_prefix(fact->name, DECLARATION_FACT_PREFIX);
        if (name == fact->name || !is_new_to_reports(tables, name))
            continue;

        struct plugin_table *table = add_table(tables, profile, name);
        if (!table)
            return false;
        table->is_declared =
            declaration_read(&table->description, name, fact->value, &tables->memory);
    }

    return true;
}

static bool add_undeclared(struct plugin_tables *tables, const struct profile *profile) {
    const struct profile_node *nodes = profile->nodes.items;
    for (uint32_t node = nodes[PROFILE_TABLES].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling) {
        const char *name = nodes[node].name;
        if (is_new_to_reports(tables, name) && !add_table(tables, profile, name))
            return false;
    }

    return true;
}

/* The statistic across ranks that says most about a metric. */
static enum ranktap_across main_statistic(const char *metric) {
    if (path_has_suffix(metric, ".min"))
        return RANKTAP_ACROSS_MIN;
    if (path_has_suffix(metric, ".max"))
        return RANKTAP_ACROSS_MAX;
    if (path_has_suffix(metric, ".mean"))
        return RANKTAP_ACROSS_AVG;
    return RANKTAP_ACROSS_SUM;
}

static const char *join(struct arena *memory, const char *first, char between, const char *second) {
    size_t bytes = strlen(first) + 1 + strlen(second) + 1;
    char *joined = arena_allocate(memory, bytes);
    if (joined)
        snprintf(joined, bytes, "%s%c%s", first, between, second);
    return joined;
}

/* Fills STATISTICS columns, the main statistic first. People see that one, and since a sum may mean
 * nothing for this metric, the largest value of any rank beside a sum. */
static bool describe_metric(struct ranktap_table_column *columns, const char *metric,
                            unsigned position, const struct profile *profile,
                            struct arena *memory) {
    static const char *const names[STATISTICS] = {[RANKTAP_ACROSS_SUM] = "sum",
                                                  [RANKTAP_ACROSS_AVG] = "avg",
                                                  [RANKTAP_ACROSS_MIN] = "min",
                                                  [RANKTAP_ACROSS_MAX] = "max"};
    enum ranktap_across first = main_statistic(metric);
    bool is_summed = first == RANKTAP_ACROSS_SUM && profile->size > 1;

    for (unsigned i = 0; i < STATISTICS; i++) {
        enum ranktap_across across = (first + i) % STATISTICS;
        struct ranktap_table_column *column = &columns[i];
        *column = (struct ranktap_table_column){.metric = metric,
                                                .key = join(memory, metric, '_', names[across]),
                                                .across = across,
                                                .drop_order = i ? PROFILE_METRIC_LIMIT : position};
        if (!column->key)
            return false;

        if (is_summed && (across == RANKTAP_ACROSS_SUM || across == RANKTAP_ACROSS_MAX))
            column->heading = join(memory, metric, ' ', names[across]);
        else if (across == first)
            column->heading = metric;
    }

    return true;
}

/* Sets `used` for each metric that the table's rows have, and returns how many they are. */
static size_t mark_metrics(bool *used, const struct profile *profile, uint32_t top) {
    size_t count = 0;
    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(profile, top, row)) {
        const struct profile_node *node = &profile->nodes.items[row];
        for (uint32_t i = 0; i < node->cells.count; i++) {
            count += !used[node->cells.items[i].metric];
            used[node->cells.items[i].metric] = true;
        }
    }

    return count;
}

static bool describe_undeclared(struct plugin_table *table, const struct profile *profile,
                                struct arena *memory) {
    bool *used = calloc(profile->metrics.count + 1, sizeof *used);
    if (!used)
        return false;

    size_t count = mark_metrics(used, profile, table->node);
    struct ranktap_table_column *columns =
        arena_allocate(memory, (STATISTICS * count + 1) * sizeof *columns);

    bool done = columns != NULL;
    for (size_t metric = 0, position = 0; done && metric < profile->metrics.count; metric++) {
        if (!used[metric])
            continue;
        done = describe_metric(&columns[STATISTICS * position], profile->metrics.items[metric].name,
                               (unsigned)position, profile, memory);
        position++;
    }

    const char *name = table->table.name;
    table->description = (struct ranktap_table){name, name, name, columns, NULL};
    free(used);
    return done;
}

bool plugin_tables_list(struct plugin_tables *tables, const struct profile *profile) {
    *tables = (struct plugin_tables){0};
    bool done = add_declared(tables, profile) && add_undeclared(tables, profile);

    for (uint32_t i = 0; done && i < tables->all.count; i++) {
        if (!tables->all.items[i].is_declared)
            done = describe_undeclared(&tables->all.items[i], profile, &tables->memory);
    }

    if (!done) /* So that no caller meets a table without columns. */
        plugin_tables_free(tables);
    return done;
}

void plugin_tables_free(struct plugin_tables *tables) {
    free(tables->all.items);
    map_free(&tables->by_name);
    arena_free(&tables->memory);
    *tables = (struct plugin_tables){0};
}
