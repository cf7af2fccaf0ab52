#include "tools/report/compare/compare.h"

#include "table/json.h"
#include "table/units.h"
#include "tools/report/compare/study_tables.h"
#include "tools/report/documents/html.h"

#include <math.h>

static void write_group(struct json_stream *json, const struct study_group *group) {
    static const char *const keys[RUN_QUANTITIES] = {[RUN_MPI_SHARE] = "mpi_share",
                                                     [RUN_PARALLEL] = "parallel",
                                                     [RUN_LOAD_BALANCE] = "load_balance",
                                                     [RUN_COMMUNICATION] = "communication"};
    struct repeats time = group->values[RUN_TIME];
    if (!group->sizes_differ)
        json_stream_count(json, "ranks", group->size);

    json_stream_count(json, "runs", group->runs);
    json_stream_number(json, "time", time.mean / UNITS_SECOND);
    json_stream_number(json, "time_min", time.min / UNITS_SECOND);
    json_stream_number(json, "time_max", time.max / UNITS_SECOND);
    json_stream_number(json, "time_deviation", repeats_spread(time) / UNITS_SECOND);

    for (enum run_quantity quantity = RUN_MPI_SHARE; quantity < RUN_QUANTITIES; quantity++)
        json_stream_number(json, keys[quantity], repeats_mean(group->values[quantity]));
}

static void write_point(struct json_stream *json, const struct scaling *scaling,
                        const struct scaling_point *point) {
    json_stream_open_line(json, NULL, '{');
    if (scaling->key)
        json_stream_string(json, "value", point->group->label);
    write_group(json, point->group);
    json_stream_number(json, "scale", point->scale);
    json_stream_number(json, "speedup", point->speedup);
    json_stream_number(json, "efficiency", point->efficiency);
    json_stream_close(json, '}');
}

static void write_stopped(struct json_stream *json, const struct scaling *scaling,
                          const struct scaling_region *region) {
    json_stream_open_line(json, NULL, '{');
    json_stream_path(json, scaling->study->tree, region->node);
    json_stream_count(json, "stops_at", region->stops_at);
    json_stream_number(json, "seconds", region->lost_ns / UNITS_SECOND);

    json_stream_open(json, "self_times", '[');
    for (uint32_t i = 0; i < scaling->points.count; i++)
        json_stream_number(json, NULL, scaling_self_ns(scaling, i, region->node) / UNITS_SECOND);
    json_stream_close(json, ']');

    json_stream_close(json, '}');
}

/* Leaves the object and its array of rows open. */
static void begin_sheet(struct json_stream *json, const struct study_table *table) {
    json->new_line = true;
    json_stream_key(json, table->key);
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "title", table->title);
    json_stream_string(json, "column", table->column);
    json_stream_string(json, "unit", study_table_has_times(table) ? "s" : table->unit);
    json_stream_open(json, "rows", '[');
}

static void end_sheet(struct json_stream *json) {
    json_stream_close(json, ']');
    json_stream_close(json, '}');
}

/* Leaves the object open. */
static void begin_sheet_row(struct json_stream *json, const struct study *study,
                            const struct study_table *table, uint32_t row) {
    json_stream_open_line(json, NULL, '{');
    json_stream_string(json, "name", study->tree->nodes.items[row].name);
    if (table->is_account)
        json_stream_string(json, "label", study_row_label(study, row));
}

static profile_number unit_of(const struct study_table *table) {
    return study_table_has_times(table) ? UNITS_SECOND : 1;
}

static void write_scaled_sheet(struct json_stream *json, const struct scaling *scaling,
                               const struct scaling_sheet *sheet) {
    begin_sheet(json, sheet->table);
    for (uint32_t i = 0; i < sheet->rows.count; i++) {
        uint32_t row = sheet->rows.items[i];
        begin_sheet_row(json, scaling->study, sheet->table, row);

        json_stream_open(json, "values", '[');
        for (uint32_t point = 0; point < scaling->points.count; point++)
            json_stream_number(json, NULL,
                               scaling_self_ns(scaling, point, row) / unit_of(sheet->table));
        json_stream_close(json, ']');
        json_stream_close(json, '}');
    }

    end_sheet(json);
}

/* The account, which comes first, is a key of its own. The other sheets are in "tables". */
static void write_scaled_sheets(struct json_stream *json, const struct scaling *scaling,
                                bool is_account) {
    for (uint32_t i = 0; i < scaling->sheets.count; i++) {
        if (scaling->sheets.items[i].table->is_account == is_account)
            write_scaled_sheet(json, scaling, &scaling->sheets.items[i]);
    }
}

static bool end_document(struct json_stream *json) {
    fputs("}\n", json->out);
    return json_stream_finish(json);
}

bool scaling_write_json(FILE *out, const struct scaling *scaling) {
    struct json_stream json = {.out = out};
    json_stream_open(&json, NULL, '{');
    json_stream_count(&json, "format", 1);
    json_stream_bool(&json, "weak", scaling->weak);

    if (scaling->key)
        json_stream_string(&json, "by", scaling->key);

    json_stream_open_line(&json, "points", '[');
    for (uint32_t i = 0; i < scaling->points.count; i++)
        write_point(&json, scaling, &scaling->points.items[i]);
    json_stream_close(&json, ']');

    json_stream_open_line(&json, "regions", '[');
    for (uint32_t i = 0; i < scaling->regions.count; i++)
        write_stopped(&json, scaling, &scaling->regions.items[i]);
    json_stream_close(&json, ']');

    write_scaled_sheets(&json, scaling, true);
    json_stream_open_line(&json, "tables", '{');
    write_scaled_sheets(&json, scaling, false);
    json_stream_close(&json, '}');

    json_stream_open_line(&json, "notes", '[');
    for (uint32_t i = 0; i < scaling->notes.count; i++)
        json_stream_string(&json, NULL, text_string(&scaling->notes.items[i]));
    json_stream_close(&json, ']');

    return end_document(&json);
}

static void write_change(struct json_stream *json, const char *key, struct change change,
                         profile_number unit) {
    if (isnan(change_amount(change)))
        return;

    json_stream_open(json, key, '{');
    json_stream_number(json, "old", change.old_value / unit);
    json_stream_number(json, "new", change.new_value / unit);
    json_stream_number(json, "change", change_share(change));
    json_stream_number(json, "noise", change.noise / unit);

    if (!isnan(change.noise))
        json_stream_bool(json, "significant", change_exceeds_noise(change));
    json_stream_close(json, '}');
}

static void write_changed(struct json_stream *json, const struct profile *tree,
                          const struct diff_region *region) {
    json_stream_open_line(json, NULL, '{');
    json_stream_path(json, tree, region->node);
    json_stream_string(json, "status", region->status);
    write_change(json, "time", region->changes[REGION_TIME], UNITS_SECOND);
    write_change(json, "self_time", region->changes[REGION_SELF], UNITS_SECOND);
    write_change(json, "calls", region->changes[REGION_CALLS], 1);
    write_change(json, "bytes", region->changes[REGION_BYTES], 1);
    json_stream_close(json, '}');
}

static void write_table(struct json_stream *json, const struct profile *tree,
                        const struct diff_table *table) {
    json_stream_open_line(json, table->compared->json_key, '[');
    for (uint32_t i = 0; i < table->rows.count; i++) {
        const struct diff_region *row = &table->rows.items[i];
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, table->compared->row_key, tree->nodes.items[row->node].name);
        json_stream_string(json, "status", row->status);
        write_change(json, "time", row->changes[REGION_TIME], UNITS_SECOND);
        write_change(json, "self_time", row->changes[REGION_SELF], UNITS_SECOND);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_changed_sheet(struct json_stream *json, const struct study *study,
                                const struct diff_sheet *sheet) {
    begin_sheet(json, sheet->table);
    for (uint32_t i = 0; i < sheet->rows.count; i++) {
        const struct diff_region *row = &sheet->rows.items[i];
        begin_sheet_row(json, study, sheet->table, row->node);
        json_stream_string(json, "status", row->status);
        write_change(json, "value", row->changes[REGION_SELF], unit_of(sheet->table));
        json_stream_close(json, '}');
    }

    end_sheet(json);
}

static void write_changed_sheets(struct json_stream *json, const struct diff *diff,
                                 bool is_account) {
    for (uint32_t i = 0; i < diff->sheets.count; i++) {
        if (diff->sheets.items[i].table->is_account == is_account)
            write_changed_sheet(json, diff->study, &diff->sheets.items[i]);
    }
}

static const char *const side_keys[DIFF_SIDES] = {"old", "new"};

static void write_fact(struct json_stream *json, const struct diff_fact *fact) {
    json_stream_open_line(json, NULL, '{');
    json_stream_string(json, "key", fact->key);

    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        if (fact->values[side])
            json_stream_string(json, side_keys[side], fact->values[side]);
    }

    json_stream_close(json, '}');
}

static void write_verdict(struct json_stream *json, const struct diff *diff) {
    struct text verdict = {0};
    json->new_line = true;
    write_change(json, "time", diff->time, UNITS_SECOND);
    diff_add_verdict(&verdict, diff);
    json_stream_string(json, "text", text_string(&verdict));
    json->scratch.failed |= verdict.failed;
    text_free(&verdict);

    if (isnan(diff->limit))
        return;

    json_stream_open(json, "gate", '{');
    json_stream_number(json, "limit", diff->limit);
    json_stream_bool(json, "failed", diff->failed);
    json_stream_close(json, '}');
}

bool diff_write_json(FILE *out, const struct diff *diff) {
    struct json_stream json = {.out = out};
    json_stream_open(&json, NULL, '{');
    json_stream_count(&json, "format", 1);

    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        json_stream_open_line(&json, side_keys[side], '{');
        json_stream_string(&json, "name", diff->names[side]);
        write_group(&json, &diff->study->groups.items[side]);
        json_stream_close(&json, '}');
    }

    write_verdict(&json, diff);

    json_stream_open_line(&json, "regions", '[');
    for (uint32_t i = 0; i < diff->regions.count; i++)
        write_changed(&json, diff->study->tree, &diff->regions.items[i]);
    json_stream_close(&json, ']');

    for (uint32_t i = 0; i < diff->tables.count; i++)
        write_table(&json, diff->study->tree, &diff->tables.items[i]);

    write_changed_sheets(&json, diff, true);
    json_stream_open_line(&json, "tables", '{');
    write_changed_sheets(&json, diff, false);
    json_stream_close(&json, '}');

    json_stream_open_line(&json, "metadata", '[');
    for (uint32_t i = 0; i < diff->facts.count; i++)
        write_fact(&json, &diff->facts.items[i]);
    json_stream_close(&json, ']');

    return end_document(&json);
}

static bool write_scaling(FILE *out, const void *study) { return scaling_write_json(out, study); }
static bool write_diff(FILE *out, const void *diff) { return diff_write_json(out, diff); }

bool scaling_write_html(FILE *out, const struct scaling *scaling) {
    return html_write_page(out, write_scaling, scaling);
}

bool diff_write_html(FILE *out, const struct diff *diff) {
    return html_write_page(out, write_diff, diff);
}
