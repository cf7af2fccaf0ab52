/* runtime-profile's json and json-split. Jansson builds one row at a time and the file is written
 * in pieces, because the whole of a large job's would not fit in memory. */
#include "job/session/json/json.h"

#include "cali/cali.h"
#include "profile/paths.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define WHOLE_RUN "(run)" /* Hatchet needs a path, even from a program with no regions. */

enum { PIECE_BYTES = 32 * 1024 };

struct output {
    int descriptor, write_errno;
    struct text piece; /* What is not written yet. */
};

struct row {
    const struct profile *profile;
    uint32_t node, rank;
    uint32_t place;    /* The node's number in a walk of the tree, where the root is 0. */
    bool is_whole_run; /* The profile has no regions, so its root is shown as WHOLE_RUN. */
};

static int append(const char *bytes, size_t length, void *text) {
    text_add_bytes(text, bytes, length);
    return 0;
}

static void write_piece(struct output *output) {
    if (!output->write_errno && !file_write_text(output->descriptor, &output->piece))
        output->write_errno = errno;
    text_truncate(&output->piece, 0);
}

/* Writes `before` and then `value`, which it frees. */
static void emit(struct output *output, const char *before, json_t *value) {
    text_add(&output->piece, before);
    output->piece.failed |=
        json_dump_callback(value, append, &output->piece,
                           JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15)) != 0;
    json_decref(value);

    if (output->piece.length >= PIECE_BYTES)
        write_piece(output);
}

static bool finish(struct output *output) {
    write_piece(output);
    text_free(&output->piece);
    errno = output->write_errno;
    return !output->write_errno;
}

static const char *heading(const struct profile_column *column) {
    return *column->alias ? column->alias : column->name;
}

/* NULL where nothing was measured. */
static json_t *value_of(const struct row *row, const struct profile_column *column) {
    profile_number value;
    if (!profile_rank_column_value(row->profile, row->node, column,
                                   profile_find_metric(row->profile, column->metric), row->rank,
                                   &value))
        return NULL;

    return column->type == PROFILE_DOUBLE || value > INT64_MAX ? json_real((double)value)
                                                               : json_integer((json_int_t)value);
}

static bool has_no_regions(const struct profile *profile) {
    return profile->nodes.items[PROFILE_ROOT].first_child == PROFILE_NONE;
}

static void emit_rows(const struct profile *profile, json_t *(*build)(const struct row *),
                      struct output *output) {
    const char *separator = "\n";
    text_add_char(&output->piece, '[');

    for (uint32_t node = PROFILE_ROOT, place = 0; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node), place++) {
        const struct profile_cell *cell = profile_ranks_of(profile, node);
        for (uint32_t i = 0; cell && i < profile_cell_entries(cell); i++) {
            struct row row = {profile, node, profile_cell_entry(cell, i).rank, place,
                              has_no_regions(profile)};
            emit(output, separator, build(&row));
            separator = ",\n";
        }

        profile_compact(profile);
    }

    text_add(&output->piece, "\n]");
}

/* Names joined by '/', from the outermost. */
static json_t *path_of(const struct profile *profile, uint32_t node) {
    struct path_names path;
    struct text joined = {0};
    path_find_names(&path, profile, node);
    for (uint32_t i = 0; i < path.count; i++)
        text_printf(&joined, i ? "/%s" : "%s", path.names[i]);

    json_t *string = joined.failed ? NULL : json_string(text_string(&joined));
    text_free(&joined);
    return string;
}

static json_t *build_record(const struct row *row) {
    const struct profile *profile = row->profile;
    json_t *record = json_object();

    if (row->is_whole_run)
        json_object_set_new(record, "path", json_string(WHOLE_RUN));
    else if (row->node != PROFILE_ROOT)
        json_object_set_new(record, "path", path_of(profile, row->node));

    /* A shortened path does not say where its record belongs in the tree. Since parents come
     * first, the depth and the name do. */
    const struct profile_node *node = &profile->nodes.items[row->node];
    if (path_is_shortened(node)) {
        json_object_set_new(record, "path.depth", json_integer(node->depth));
        json_object_set_new(record, "path.name", json_string(node->name));
    }

    json_object_set_new(record, "mpi.rank", json_integer(row->rank));
    for (uint32_t i = 0; i < profile->columns.count; i++) {
        json_t *value = value_of(row, &profile->columns.items[i]);
        if (value)
            json_object_set_new(record, heading(&profile->columns.items[i]), value);
    }

    return record;
}

bool json_write_records(int descriptor, const void *source) {
    const struct profile *profile = source;
    struct output output = {.descriptor = descriptor};

    emit_rows(profile, build_record, &output);
    text_add_char(&output.piece, '\n');
    return finish(&output);
}

/* The row's index in "nodes", which leaves out the root. */
static json_t *node_index_of(const struct row *row) {
    if (row->is_whole_run)
        return json_integer(0);
    return row->place ? json_integer(row->place - 1) : json_null();
}

static json_t *build_split_row(const struct row *row) {
    const struct profile *profile = row->profile;
    json_t *values = json_array();
    for (uint32_t i = 0; i < profile->columns.count; i++) {
        json_t *value = value_of(row, &profile->columns.items[i]);
        json_array_append_new(values, value ? value : json_null());
    }

    json_array_append_new(values, json_integer(row->rank));
    json_array_append_new(values, node_index_of(row));
    return values;
}

static void emit_columns(const struct profile *profile, struct output *output) {
    json_t *names = json_array(), *details = json_array();

    for (uint32_t i = 0; i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        json_array_append_new(names, json_string(heading(column)));
        json_array_append_new(details, json_pack("{sb ss ss*}", "is_value", true, "attribute.alias",
                                                 heading(column), "attribute.unit",
                                                 *column->unit ? column->unit : NULL));
    }

    json_array_append_new(names, json_string("mpi.rank"));
    json_array_append_new(details, json_pack("{sb}", "is_value", true));
    json_array_append_new(names, json_string("path"));
    json_array_append_new(details, json_pack("{sb}", "is_value", false));

    emit(output, ",\n\"columns\":", names);
    emit(output, ",\n\"column_metadata\":", details);
}

static json_t *build_node(const char *label) {
    return json_pack("{ss ss}", "label", label, "column", "path");
}

static void emit_nodes(const struct profile *profile, struct output *output) {
    uint32_t *places = calloc(profile->nodes.count, sizeof *places), count = 0;
    output->piece.failed |= !places;
    text_add(&output->piece, ",\n\"nodes\":[");

    if (has_no_regions(profile))
        emit(output, "\n", build_node(WHOLE_RUN));

    for (uint32_t node = PROFILE_ROOT;
         places && (node = profile_walk(profile, PROFILE_ROOT, node)) != PROFILE_NONE;) {
        const struct profile_node *region = &profile->nodes.items[node];
        json_t *entry = build_node(region->name);
        if (region->parent != PROFILE_ROOT)
            json_object_set_new(entry, "parent", json_integer(places[region->parent]));

        emit(output, count ? ",\n" : "\n", entry);
        places[node] = count++;
    }

    text_add(&output->piece, "\n]");
    free(places);
}

static void emit_global(const struct profile_global *global, struct output *output) {
    static const char *const sections[] = {"data", "columns", "column_metadata", "nodes"};
    bool clashes = false;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        clashes |= strcmp(global->name, sections[i]) == 0;

    emit(output, ",\n", json_sprintf("%s%s", global->name, clashes ? ".global" : ""));
    emit(output, ":", json_string(global->value));
}

bool json_write_split(int descriptor, const void *source) {
    const struct profile *profile = source;
    struct output output = {.descriptor = descriptor};

    text_add(&output.piece, "{\"data\":");
    emit_rows(profile, build_split_row, &output);
    emit_columns(profile, &output);
    emit_nodes(profile, &output);

    for (uint32_t i = 0; i < profile->globals.count; i++)
        emit_global(&profile->globals.items[i], &output);

    text_add(&output.piece, "\n}\n");
    return finish(&output);
}
