/* A profile as .cali records: its tree, its loops and its globals. */
#include "cali/cali.h"

#include "base/file.h"
#include "cali/nodes.h"
#include "profile/packed.h"
#include "profile/timeseries.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_BYTES = 32 * 1024, NO_FILE = -1 };

struct column_ids {
    uint32_t metric;
    uint64_t value, avg_sum, avg_count; /* 0 until declared. */
};

struct writer {
    const struct profile *profile;
    struct cali_nodes nodes;
    int descriptor, write_errno; /* The file that the text is emptied into, or NO_FILE. */
    bool bare;
    uint64_t alias, unit, data, channel, region_channel, rank;
    struct column_ids *columns;
    uint32_t *last_node_with; /* By metric. */
    struct text attributes, values, packed;
};

static uint64_t column_attribute(struct writer *writer, const struct profile_column *column) {
    uint64_t above = cali_type_node(column->type);
    bool is_new = !cali_is_declared(&writer->nodes, CALI_AS_COLUMN, column->name);
    if (is_new && *column->unit)
        above = cali_put_node(&writer->nodes, writer->unit, column->unit, above);
    if (is_new && *column->alias)
        above = cali_put_node(&writer->nodes, writer->alias, column->alias, above);

    return cali_attribute(&writer->nodes, CALI_AS_COLUMN, column->name, CALI_METRIC, above);
}

/* Caliper keeps these beside each average, so that cali-query can average again. */
static uint64_t helper_attribute(struct writer *writer, const char *prefix,
                                 const struct profile_column *column, enum profile_type type) {
    struct text name = {0};
    text_printf(&name, "%s%s", prefix, column->name + strlen("avg"));
    uint64_t id = cali_attribute(&writer->nodes, CALI_AS_COLUMN, text_string(&name),
                                 CALI_HIDDEN_METRIC, cali_type_node(type));
    text_free(&name);
    return id;
}

static uint64_t path_attribute(struct writer *writer, const char *name) {
    int level = 0;
    if (strcmp(name, "comm.region") == 0)
        level = 1;
    else if (strcmp(name, "phase") == 0)
        level = 4;

    return cali_attribute(&writer->nodes, CALI_AS_KIND, *name ? name : "region",
                          CALI_REGION + level * CALI_LEVEL, CALI_TYPE_NODE_STRING);
}

static void begin_value(struct writer *writer, uint64_t id) {
    cali_add_id(&writer->attributes, "=", id);
    text_add_char(&writer->values, '=');
}

static void add_value(struct writer *writer, uint64_t id, const struct profile_column *column,
                      profile_number value) {
    begin_value(writer, id);
    if (column->type != PROFILE_DOUBLE) {
        packed_digits(&writer->values, value);
    } else if (column->decimals == 9 && column->statistic != PROFILE_VARIANCE && value >= 0 &&
               value < 1e9L) {
        /* Times are most of a file, and printf would be most of the time spent writing it. */
        uint64_t ns = (uint64_t)(value * 1e9L + 0.5L), billion = 1000000000;
        text_add_u64(&writer->values, ns / billion);
        size_t point = writer->values.length;
        text_add_u64(&writer->values, ns % billion + billion);
        if (!writer->values.failed)
            writer->values.bytes[point] = '.';
    } else {
        text_printf(&writer->values, "%.15g", (double)value);
    }
}

static void write_piece(struct writer *writer, size_t least_bytes) {
    if (writer->descriptor == NO_FILE || writer->nodes.text->length < least_bytes)
        return;
    if (!writer->write_errno && !file_write_text(writer->descriptor, writer->nodes.text))
        writer->write_errno = errno;
    text_truncate(writer->nodes.text, 0);
}

/* Writes the values so far. More of the last one may follow. */
static void open_record(struct writer *writer, uint64_t first_reference,
                        uint64_t second_reference) {
    struct text *text = writer->nodes.text;
    text_add(text, first_reference || second_reference ? "__rec=ctx,ref" : "__rec=ctx");
    if (first_reference)
        cali_add_id(text, "=", first_reference);
    if (second_reference)
        cali_add_id(text, "=", second_reference);

    if (writer->attributes.length) {
        text_add(text, ",attr");
        text_add(text, text_string(&writer->attributes));
        text_add(text, ",data");
        text_add(text, text_string(&writer->values));
    }

    text_truncate(&writer->attributes, 0);
    text_truncate(&writer->values, 0);
}

static void close_record(struct writer *writer) {
    text_add_char(writer->nodes.text, '\n');
    write_piece(writer, PIECE_BYTES);
}

/* Spares a search of each node for each of the columns that single ranks have added. */
static bool may_have_value(const struct writer *writer, uint32_t node, uint32_t column) {
    uint32_t metric = writer->columns[column].metric;
    return node == PROFILE_ROOT || writer->profile->recipe ||
           writer->profile->columns.items[column].statistic == PROFILE_ORDER ||
           (metric != PROFILE_NONE && writer->last_node_with[metric] == node);
}

static void add_summary(struct writer *writer, uint32_t node) {
    const struct profile *profile = writer->profile;
    const struct profile_node *owner = profile_expand(profile, node);
    for (uint32_t i = 0; i < owner->cells.count; i++)
        writer->last_node_with[owner->cells.items[i].metric] = node;

    for (uint32_t i = 0; i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        struct column_ids *ids = &writer->columns[i];
        profile_number value;
        if (!may_have_value(writer, node, i) ||
            !profile_column_value(profile, node, column, ids->metric, &value))
            continue;

        if (!ids->value)
            ids->value = column_attribute(writer, column);
        add_value(writer, ids->value, column, value);

        if (column->statistic != PROFILE_AVG || !has_prefix(column->name, "avg#"))
            continue;

        if (!ids->avg_sum) {
            ids->avg_sum = helper_attribute(writer, "avg.sum", column, column->type);
            ids->avg_count = helper_attribute(writer, "avg.count", column, PROFILE_UINT);
        }

        struct profile_column total = *column;
        const struct profile_cell *cell = profile_find_cell(profile, node, ids->metric);
        total.statistic = PROFILE_SUM;

        if (cell && profile_column_value(profile, node, &total, ids->metric, &value)) {
            add_value(writer, ids->avg_sum, column, value);
            begin_value(writer, ids->avg_count);
            text_add_u64(&writer->values, cell->ranks);
        }
    }
}

static void add_rank(struct writer *writer, uint32_t node, uint32_t rank) {
    const struct profile *profile = writer->profile;
    begin_value(writer, writer->rank);
    text_add_u64(&writer->values, rank);

    for (uint32_t i = 0; i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        struct column_ids *ids = &writer->columns[i];
        profile_number value;
        if (!profile_rank_column_value(profile, node, column, ids->metric, rank, &value))
            continue;
        if (!ids->value)
            ids->value = column_attribute(writer, column);

        add_value(writer, ids->value, column, value);
    }
}

static void add_own_piece(void *context, const char *piece) {
    struct writer *writer = context;
    cali_add_escaped(writer->nodes.text, piece);
    write_piece(writer, PIECE_BYTES);
}

/* The open record's last value. The root's may be most of the file. */
static void add_own_data(struct writer *writer, uint32_t node) {
    if (node == PROFILE_ROOT)
        packed_write_run(&(struct packed_stream){&writer->packed, add_own_piece, writer},
                         writer->profile, CALI_FIRST_FREE_ID);
    else
        packed_write_cells(&writer->packed, writer->profile, node);

    add_own_piece(writer, writer->packed.length ? writer->packed.bytes : ";");
    text_truncate(&writer->packed, 0);
}

/* Writes the values of `node` under the path node `id`. */
static void write_records(struct writer *writer, uint32_t node, uint64_t id, bool with_own_data) {
    const struct profile *profile = writer->profile;
    bool each_rank = profile->each_rank && !writer->bare;
    uint32_t records = 1;

    for (uint32_t i = 0; i < records; i++) {
        /* Found anew each time, because the root's own data compacts the profile. */
        const struct profile_cell *time = each_rank ? profile_ranks_of(profile, node) : NULL;
        if (time && profile_cell_entries(time)) {
            records = profile_cell_entries(time);
            add_rank(writer, node, profile_cell_entry(time, i).rank);
        } else if (!writer->bare && !each_rank) {
            add_summary(writer, node);
        }

        bool has_own_data = i == 0 && with_own_data;
        if (has_own_data)
            begin_value(writer, writer->data);
        open_record(writer, id, writer->region_channel);

        if (has_own_data)
            add_own_data(writer, node);
        close_record(writer);
    }

    profile_compact(profile);
}

static void write_tree(struct writer *writer) {
    const struct profile *profile = writer->profile;
    write_records(writer, PROFILE_ROOT, 0, true);

    for (uint32_t node = PROFILE_ROOT;
         (node = profile_walk(profile, PROFILE_ROOT, node)) != PROFILE_NONE;) {
        const struct profile_node *region = &profile->nodes.items[node];
        cali_put_node_as(&writer->nodes, CALI_FIRST_FREE_ID + node,
                         path_attribute(writer, region->attribute), region->name,
                         region->parent == PROFILE_ROOT ? CALI_NO_PARENT
                                                        : CALI_FIRST_FREE_ID + region->parent);
        write_records(writer, node, CALI_FIRST_FREE_ID + node, true);
    }

    /* Hatchet refuses a file with no path at all. */
    if (!writer->bare && profile->nodes.items[PROFILE_ROOT].first_child == PROFILE_NONE)
        write_records(writer, PROFILE_ROOT,
                      cali_put_node(&writer->nodes, path_attribute(writer, "region"), "(run)",
                                    CALI_NO_PARENT),
                      false);
}

static const struct profile_column timeseries_columns[] = {
    {"max#sum#loop.iterations", "", "", "loop.iterations", PROFILE_MAX, PROFILE_INT, 0},
    {"max#scale#time.duration.ns", "Time (s)", "sec", "loop.time", PROFILE_MAX, PROFILE_DOUBLE, 9},
    {"avg#ratio#loop.iterations/time.duration.ns", "Iter/s", "iter/s", "loop.rate", PROFILE_AVG,
     PROFILE_DOUBLE, 0},
};

static void write_loop(struct writer *writer, uint32_t node, uint64_t channel) {
    static const struct profile_column block = {"block", "", "", "", .type = PROFILE_INT};
    uint64_t loop = cali_put_node(&writer->nodes, path_attribute(writer, "loop"),
                                  writer->profile->nodes.items[node].name, CALI_NO_PARENT);
    timeseries_rows rows = {0};

    writer->nodes.text->failed |= !timeseries_list(writer->profile, node, &rows);
    for (uint32_t i = 0; i < rows.count; i++) {
        const struct timeseries_row *row = &rows.items[i];
        const profile_number values[] = {row->iterations, row->ns / 1e9L, row->avg_rate};
        add_value(writer, column_attribute(writer, &block), &block, row->first_iteration);

        for (size_t j = 0; j < COUNT_OF(values); j++) {
            const struct profile_column *column = &timeseries_columns[j];
            if (isfinite(values[j]))
                add_value(writer, column_attribute(writer, column), column, values[j]);
        }

        open_record(writer, loop, channel);
        close_record(writer);
    }

    free(rows.items);
    profile_compact(writer->profile);
}

static bool write_timeseries(struct writer *writer) {
    const struct profile_node *nodes = writer->profile->nodes.items;
    uint32_t table = profile_find_table(writer->profile, TABLE_TIMESERIES);
    if (table == PROFILE_NONE || !writer->region_channel)
        return false;

    uint64_t channel =
        cali_put_node(&writer->nodes, writer->channel, TABLE_TIMESERIES, CALI_NO_PARENT);
    for (uint32_t loop = nodes[table].first_child; loop != PROFILE_NONE;
         loop = nodes[loop].next_sibling)
        write_loop(writer, loop, channel);

    return true;
}

/* Each global hangs from `first`, which gives the version. */
static void write_global(struct writer *writer, const struct profile_global *global,
                         uint64_t first) {
    uint64_t above = cali_type_node(global->type);
    if (global->adiak_type) {
        above = cali_put_node(
            &writer->nodes,
            cali_own_attribute(&writer->nodes, "adiak.type", CALI_PLAIN, CALI_TYPE_NODE_STRING),
            global->adiak_type, above);
        above = cali_put_integer_node(
            &writer->nodes,
            cali_own_attribute(&writer->nodes, "adiak.category", CALI_PLAIN, CALI_TYPE_NODE_INT),
            global->adiak_category, above);
        above = cali_put_node(&writer->nodes,
                              cali_own_attribute(&writer->nodes, "adiak.subcategory", CALI_PLAIN,
                                                 CALI_TYPE_NODE_STRING),
                              global->adiak_subcategory, above);
    }

    uint64_t id =
        cali_attribute(&writer->nodes, CALI_AS_METADATA, global->name, CALI_GLOBAL, above);
    cali_add_id(&writer->attributes, "=", cali_put_node(&writer->nodes, id, global->value, first));
}

static void write_derived(struct writer *writer, const char *name, uint64_t type, const char *value,
                          uint64_t first) {
    uint64_t id = cali_own_attribute(&writer->nodes, name, CALI_GLOBAL, type);
    cali_add_id(&writer->attributes, "=", cali_put_node(&writer->nodes, id, value, first));
}

static void write_metric_list(struct writer *writer, const char *name,
                              const struct profile_column *columns, size_t count, uint64_t first) {
    struct text list = {0};
    for (size_t i = 0; i < count; i++)
        text_printf(&list, "%s%s", i ? "," : "", columns[i].name);
    write_derived(writer, name, CALI_TYPE_NODE_STRING, text_string(&list), first);
    writer->nodes.text->failed |= list.failed;
    text_free(&list);
}

static void write_globals(struct writer *writer, bool has_timeseries) {
    const struct profile *profile = writer->profile;
    uint64_t first = cali_put_node(
        &writer->nodes,
        cali_own_attribute(&writer->nodes, "ranktap.version", CALI_GLOBAL, CALI_TYPE_NODE_STRING),
        RANKTAP_VERSION, CALI_NO_PARENT);

    for (uint32_t i = 0; i < profile->globals.count; i++) {
        const struct profile_global *global = &profile->globals.items[i];
        if (!cali_is_derived(global->name))
            write_global(writer, global, first);
    }

    if (writer->region_channel) {
        write_metric_list(writer, "spot.metrics", profile->columns.items, profile->columns.count,
                          first);
        write_metric_list(writer, "spot.timeseries.metrics", timeseries_columns,
                          has_timeseries ? COUNT_OF(timeseries_columns) : 0, first);
        write_derived(writer, "spot.format.version", CALI_TYPE_NODE_INT, "2", first);
        write_derived(
            writer, "spot.channels", CALI_TYPE_NODE_STRING,
            has_timeseries ? CALI_REGION_CHANNEL "," TABLE_TIMESERIES : CALI_REGION_CHANNEL, first);
    }

    /* Last of all, so that a reader can tell a file that was cut short. */
    uint64_t format = cali_put_integer_node(
        &writer->nodes,
        cali_own_attribute(&writer->nodes, "ranktap.format", CALI_GLOBAL, CALI_TYPE_NODE_INT),
        PROFILE_FORMAT, first);

    text_add(writer->nodes.text, "__rec=globals,ref");
    text_add(writer->nodes.text, text_string(&writer->attributes));
    cali_add_id(writer->nodes.text, "=", format);
    text_add_char(writer->nodes.text, '\n');
}

/* Returns an errno, if it wrote to a file. */
static int write_profile(const struct profile *profile, struct text *text, int descriptor,
                         bool bare) {
    struct writer writer = {
        .profile = profile,
        .nodes = {.text = text, .next_id = CALI_FIRST_FREE_ID + (uint64_t)profile->nodes.count},
        .descriptor = descriptor,
        .bare = bare,
        .columns = calloc(profile->columns.count + 1, sizeof *writer.columns),
        .last_node_with = calloc(profile->metrics.count + 1, sizeof *writer.last_node_with)};
    if (!writer.columns || !writer.last_node_with) {
        free(writer.columns);
        free(writer.last_node_with);
        text->failed = true;
        return ENOMEM;
    }

    for (uint32_t i = 0; i < profile->columns.count; i++)
        writer.columns[i].metric = profile_find_metric(profile, profile->columns.items[i].metric);

    writer.alias =
        cali_own_attribute(&writer.nodes, "attribute.alias", CALI_PLAIN, CALI_TYPE_NODE_STRING);
    writer.unit =
        cali_own_attribute(&writer.nodes, "attribute.unit", CALI_PLAIN, CALI_TYPE_NODE_STRING);
    writer.data = cali_own_attribute(&writer.nodes, PACKED_ATTRIBUTE, CALI_HIDDEN_TEXT,
                                     CALI_TYPE_NODE_STRING);

    if (!bare && profile->each_rank) {
        writer.rank =
            cali_own_attribute(&writer.nodes, CALI_RANK_ATTRIBUTE, CALI_RANK, CALI_TYPE_NODE_INT);
    } else if (!bare) {
        writer.channel = cali_own_attribute(&writer.nodes, CALI_CHANNEL_ATTRIBUTE, CALI_PLAIN,
                                            CALI_TYPE_NODE_STRING);
        writer.region_channel =
            cali_put_node(&writer.nodes, writer.channel, CALI_REGION_CHANNEL, CALI_NO_PARENT);
    }

    write_tree(&writer);
    write_globals(&writer, write_timeseries(&writer));
    text->failed |=
        profile->failed || writer.attributes.failed || writer.values.failed || writer.packed.failed;
    write_piece(&writer, 0);

    free(writer.columns);
    free(writer.last_node_with);
    cali_nodes_free(&writer.nodes);
    text_free(&writer.attributes);
    text_free(&writer.values);
    text_free(&writer.packed);
    return writer.write_errno;
}

void cali_write(const struct profile *profile, struct text *text) {
    write_profile(profile, text, NO_FILE, false);
}

void cali_write_bare(const struct profile *profile, struct text *text) {
    write_profile(profile, text, NO_FILE, true);
}

bool cali_write_in_pieces(int descriptor, const void *profile) {
    struct text piece = {0};
    int status = write_profile(profile, &piece, descriptor, false);
    text_free(&piece);
    errno = status;
    return status == 0;
}

/* A column and its two helpers declare up to five nodes, and a global about as many. */
static bool has_too_many_nodes(const struct profile *profile) {
    uint64_t declared = 5 * ((uint64_t)profile->columns.count + profile->globals.count + 100);
    return profile->nodes.count + declared > CALI_NODE_LIMIT ||
           profile->metrics.count > PROFILE_METRIC_LIMIT;
}

static bool write_if_readable(int descriptor, const void *profile) {
    if (!cali_write_in_pieces(descriptor, profile))
        return false;
    errno = EFBIG;
    return lseek(descriptor, 0, SEEK_CUR) <= CALI_FILE_LIMIT_BYTES;
}

bool cali_keep_file(const struct profile *profile, const char *path, enum keep_place place,
                    struct text *kept, struct error *error) {
    if (has_too_many_nodes(profile))
        return error_set(error, "it would have more nodes or metrics than ranktap can read");
    return keep_write(path, write_if_readable, profile, place, kept, error);
}
