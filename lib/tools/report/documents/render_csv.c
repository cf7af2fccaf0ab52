#include "tools/report/documents/render_csv.h"

#include "summary/unfinished.h"
#include "table/sheet_writers.h"
#include "tools/report/plugin_tables.h"
#include "tools/report/run_tables.h"

#include <stdlib.h>
#include <strings.h>

#define RUN_HEADINGS "file,ranks,complete"

const char *const render_table_names[CSV_TABLES] = {
    [CSV_REGIONS] = "regions", [CSV_MPI] = "mpi", [CSV_RANKS] = "ranks", [CSV_MATRIX] = "matrix"};

static const struct report_table *const run_tables[CSV_TABLES] = {[CSV_REGIONS] = &regions_table,
                                                                  [CSV_MPI] = &functions_table,
                                                                  [CSV_RANKS] = &ranks_table,
                                                                  [CSV_MATRIX] = &matrix_table};

/* Every row begins with the fields of RUN_HEADINGS. */
static void set_prefix(struct csv *csv, const struct render_run *run) {
    const struct profile *profile = run->summary->profile;
    struct text name = {0};
    text_add_clean(&name, run->name);

    text_truncate(&csv->prefix, 0);
    csv_add_quoted(&csv->prefix, text_string(&name));
    text_printf(&csv->prefix, ",%u,%s", profile->size, run_is_complete(profile) ? "true" : "false");

    csv->prefix.failed |= name.failed;
    text_free(&name);
}

static bool write_begin(FILE *out, const struct render_options *options) {
    struct csv csv = {.stream = out};
    struct sheet sheet = sheet_for_csv(&csv);
    bool done = report_table_write(&sheet, run_tables[options->table], NULL, options);

    csv_write(&csv, out, RUN_HEADINGS);
    return csv_free(&csv) && done;
}

static bool write_run(FILE *out, const struct render_run *run, uint32_t index,
                      const struct render_options *options) {
    (void)index;
    struct csv csv = {.stream = out};
    set_prefix(&csv, run);

    struct sheet sheet = sheet_for_csv(&csv);
    bool done = report_table_write(&sheet, run_tables[options->table], run->summary, options);
    return csv_free(&csv) && done;
}

const struct renderer render_csv = {.name = "csv", .begin = write_begin, .run = write_run};

typedef ARRAY(const struct report_table *) table_list;

static bool list_table(table_list *list, const struct report_table *table) {
    const struct report_table **slot = ARRAY_ADD(*list);
    if (slot)
        *slot = table;
    return slot != NULL;
}

/* Plug-ins' tables come first, so that a built-in table cannot hide one of the same name. */
static bool list_tables(table_list *list, const struct plugin_tables *plugins) {
    bool done = true;
    for (uint32_t i = 0; i < plugins->all.count; i++)
        done &= list_table(list, &plugins->all.items[i].table);
    done &= list_table(list, &plugin_facts_table);

    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        for (const struct report_table *const *table = (*mode)->tables; table && *table; table++)
            done &= list_table(list, *table);
    }

    return done;
}

static const struct report_table *find_table(const table_list *list, const char *name) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i]->name, name) == 0)
            return list->items[i];
    }

    for (uint32_t i = 0; i < list->count; i++) {
        if (strcasecmp(list->items[i]->name, name) == 0)
            return list->items[i];
    }

    return NULL;
}

/* Only filling a table tells whether the run has it. */
static void add_names_present(struct text *names, const table_list *list,
                              const struct summary *summary, const struct render_options *options) {
    for (int i = 0; i < CSV_TABLES; i++)
        text_printf(names, "%s%s", i ? ", " : "", render_table_names[i]);

    for (uint32_t i = 0; i < list->count; i++) {
        struct csv unused = {0};
        struct sheet sheet = sheet_for_csv(&unused);
        bool done = report_table_write(&sheet, list->items[i], summary, options);
        names->failed |= !csv_free(&unused) || !done;

        if (sheet.begun)
            text_printf(names, ", %s", list->items[i]->name);
    }
}

bool named_csv_add_run(struct named_csv *table, const struct render_run *run,
                       const struct render_options *options) {
    struct plugin_tables plugins;
    table_list list = {0};
    bool done = plugin_tables_list(&plugins, run->summary->profile) && list_tables(&list, &plugins);

    const struct report_table *named = find_table(&list, table->name);
    if (named) {
        struct sheet sheet = sheet_for_csv(&table->csv);
        set_prefix(&table->csv, run);
        done &= report_table_write(&sheet, named, run->summary, options);
        table->found |= sheet.begun;
    }

    if (!table->found && !table->other_names.length)
        add_names_present(&table->other_names, &list, run->summary, options);

    free(list.items);
    plugin_tables_free(&plugins);
    return done && !table->other_names.failed;
}

bool named_csv_finish(struct named_csv *table, FILE *out) {
    if (table->found)
        csv_write(&table->csv, out, RUN_HEADINGS);

    text_free(&table->other_names);
    return csv_free(&table->csv);
}
