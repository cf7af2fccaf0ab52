#include "profile/cali.h"

#include "base/file.h"
#include "profile/cali_syntax.h"
#include "profile/packed.h"
#include "profile/timeseries.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Attribute flags, as Caliper sets them. */
enum {
    PLAIN = 64,
    METRIC = 2113,
    HIDDEN_METRIC = 2241,
    HIDDEN_TEXT = 193,
    RANK = 77,
    REGION = 276,
    GLOBAL = 1612,
    LEVEL = 65536,
};

enum { PIECE_BYTES = 32 * 1024, NO_FILE = -1 };
enum { NO_PARENT = 0 }; /* Node 0 is a type that we never use. */

/* Readers know an attribute by its name alone, yet a program may give its globals and kinds of
 * region any name. The one that comes second gets its role as a suffix. */
enum role { OWN, COLUMN, KIND, METADATA };
static const char *const role_suffixes[] = {"", ".column", ".region", ".global"};

struct column_ids {
    uint32_t metric;
    uint64_t value, avg_sum, avg_count; /* 0 until declared. */
};

struct writer {
    const struct profile *profile;
    struct text *text;
    int descriptor, write_errno; /* The file that `text` is emptied into, or NO_FILE. */
    bool bare;
    uint64_t next_id, alias, unit, data, channel, region_channel, rank;
    struct column_ids *columns;
    struct map declared; /* From hashes of a role and a name to the attribute's id. */
    struct map taken;    /* Hashes of the names written. */
    struct text attributes, values, packed;
};

/* Written from the profile itself, whatever globals it has of these names. */
static const char *const derived_globals[] = {"ranktap.version",     "ranktap.format",
                                              "spot.metrics",        "spot.timeseries.metrics",
                                              "spot.format.version", "spot.channels"};

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static void add_escaped(struct text *text, const char *string) {
    for (;;) {
        size_t plain = strcspn(string, "\\,=\n");
        text_add_bytes(text, string, plain);
        string += plain;
        if (!*string)
            return;
        text_add_char(text, '\\');
        text_add_char(text, (char)(*string == '\n' ? 'n' : *string));
        string++;
    }
}

static void add_id(struct text *text, const char *before, uint64_t id) {
    text_add(text, before);
    text_add_u64(text, id);
}

static void add_data(struct text *text, const char *data) {
    text_add(text, ",data=");
    add_escaped(text, data);
}

static void write_node_as(struct writer *writer, uint64_t id, uint64_t attribute, const char *data,
                          uint64_t parent) {
    /* Readers trim each line, caliper-reader of Unicode's spaces too. */
    unsigned char last = *data ? data[strlen(data) - 1] : '.';
    bool may_be_trimmed = parent == NO_PARENT && (last <= ' ' || last >= 0x80);
    add_id(writer->text, "__rec=node,id=", id);
    if (may_be_trimmed)
        add_data(writer->text, data);
    add_id(writer->text, ",attr=", attribute);
    if (!may_be_trimmed)
        add_data(writer->text, data);
    if (parent != NO_PARENT)
        add_id(writer->text, ",parent=", parent);
    text_add_char(writer->text, '\n');
}

static uint64_t write_node(struct writer *writer, uint64_t attribute, const char *data,
                           uint64_t parent) {
    write_node_as(writer, writer->next_id, attribute, data, parent);
    return writer->next_id++;
}

static uint64_t write_integer_node(struct writer *writer, uint64_t attribute, int value,
                                   uint64_t parent) {
    struct text digits = {0};
    text_printf(&digits, "%d", value);
    uint64_t id = write_node(writer, attribute, text_string(&digits), parent);
    writer->text->failed |= digits.failed;
    text_free(&digits);
    return id;
}

static uint64_t type_node(enum profile_type type) {
    static const uint64_t nodes[] = {[PROFILE_STRING] = CALI_TYPE_NODE_STRING,
                                     [PROFILE_INT] = CALI_TYPE_NODE_INT,
                                     [PROFILE_UINT] = CALI_TYPE_NODE_UINT,
                                     [PROFILE_DOUBLE] = CALI_TYPE_NODE_DOUBLE,
                                     [PROFILE_BOOL] = CALI_TYPE_NODE_BOOL};
    return nodes[type];
}

static bool is_free(const struct writer *writer, const char *name) {
    static const char *const reserved[] = {"",
                                           "cali.attribute.name",
                                           "cali.attribute.type",
                                           "cali.attribute.prop",
                                           "adiak.type",
                                           "adiak.category",
                                           "adiak.subcategory",
                                           CALI_CHANNEL_ATTRIBUTE,
                                           CALI_RANK_ATTRIBUTE,
                                           CALI_GIVEN_NAME_ATTRIBUTE};
    return !is_among(name, reserved, COUNT_OF(reserved)) &&
           !is_among(name, derived_globals, COUNT_OF(derived_globals)) &&
           map_find(&writer->taken, hash_string(0, name)) == MAP_NONE;
}

/* An attribute's id, or MAP_NONE before it is declared. */
static uint32_t find_attribute(const struct writer *writer, enum role role, const char *name) {
    return map_find(&writer->declared, hash_string(role, name));
}

/* `above` is the attribute's type, or metadata below that. */
static uint32_t write_attribute(struct writer *writer, const char *name, int flags,
                                uint64_t above) {
    above = write_integer_node(writer, CALI_FLAGS_ATTRIBUTE, flags, above);
    writer->text->failed |= !map_add(&writer->taken, hash_string(0, name), 0);
    return (uint32_t)write_node(writer, CALI_NAME_ATTRIBUTE, name, above);
}

static uint32_t remember(struct writer *writer, enum role role, const char *name, uint32_t id) {
    writer->text->failed |= !map_add(&writer->declared, hash_string(role, name), id);
    return id;
}

/* These two declare an attribute at its first use. This is for names that the format fixes. */
static uint64_t own_attribute(struct writer *writer, const char *name, int flags, uint64_t above) {
    uint32_t id = find_attribute(writer, OWN, name);
    return id != MAP_NONE
               ? id
               : remember(writer, OWN, name, write_attribute(writer, name, flags, above));
}

static uint64_t attribute(struct writer *writer, enum role role, const char *name, int flags,
                          uint64_t above) {
    uint32_t id = find_attribute(writer, role, name);
    if (id != MAP_NONE)
        return id;
    struct text written = {0};
    text_add(&written, name);
    while (!written.failed && !is_free(writer, text_string(&written)))
        text_add(&written, role_suffixes[role]);
    if (written.length > strlen(name))
        above = write_node(
            writer, own_attribute(writer, CALI_GIVEN_NAME_ATTRIBUTE, PLAIN, CALI_TYPE_NODE_STRING),
            name, above);
    id = write_attribute(writer, text_string(&written), flags, above);
    writer->text->failed |= written.failed;
    text_free(&written);
    return remember(writer, role, name, id);
}

static uint64_t column_attribute(struct writer *writer, const struct profile_column *column) {
    uint64_t above = type_node(column->type);
    bool is_new = find_attribute(writer, COLUMN, column->name) == MAP_NONE;
    if (is_new && *column->unit)
        above = write_node(writer, writer->unit, column->unit, above);
    if (is_new && *column->alias)
        above = write_node(writer, writer->alias, column->alias, above);
    return attribute(writer, COLUMN, column->name, METRIC, above);
}

/* Caliper keeps these beside each average, so that cali-query can average again. */
static uint64_t helper_attribute(struct writer *writer, const char *prefix,
                                 const struct profile_column *column, enum profile_type type) {
    struct text name = {0};
    text_printf(&name, "%s%s", prefix, column->name + strlen("avg"));
    uint64_t id = attribute(writer, COLUMN, text_string(&name), HIDDEN_METRIC, type_node(type));
    text_free(&name);
    return id;
}

static uint64_t path_attribute(struct writer *writer, const char *name) {
    int level = strcmp(name, "comm.region") == 0 ? 1 : strcmp(name, "phase") == 0 ? 4 : 0;
    return attribute(writer, KIND, *name ? name : "region", REGION + level * LEVEL,
                     CALI_TYPE_NODE_STRING);
}

static void begin_value(struct writer *writer, uint64_t id) {
    add_id(&writer->attributes, "=", id);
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

static void drain(struct writer *writer, size_t least_bytes) {
    if (writer->descriptor == NO_FILE || writer->text->length < least_bytes)
        return;
    if (!writer->write_errno && !file_write_text(writer->descriptor, writer->text))
        writer->write_errno = errno;
    text_truncate(writer->text, 0);
}

static void end_record(struct writer *writer, uint64_t first_reference, uint64_t second_reference) {
    struct text *text = writer->text;
    text_add(text, first_reference || second_reference ? "__rec=ctx,ref" : "__rec=ctx");
    if (first_reference)
        add_id(text, "=", first_reference);
    if (second_reference)
        add_id(text, "=", second_reference);
    if (writer->attributes.length) {
        text_add(text, ",attr");
        text_add(text, text_string(&writer->attributes));
        text_add(text, ",data");
        text_add(text, text_string(&writer->values));
    }
    text_add_char(text, '\n');
    text_truncate(&writer->attributes, 0);
    text_truncate(&writer->values, 0);
    drain(writer, PIECE_BYTES);
}

static void add_summary(struct writer *writer, uint32_t node) {
    const struct profile *profile = writer->profile;
    for (uint32_t i = 0; i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        struct column_ids *ids = &writer->columns[i];
        profile_number value;
        if (!cali_column_value(profile, node, column, ids->metric, &value))
            continue;
        if (!ids->value)
            ids->value = column_attribute(writer, column);
        add_value(writer, ids->value, column, value);
        if (column->statistic != PROFILE_AVG || strncmp(column->name, "avg#", 4) != 0)
            continue;
        if (!ids->avg_sum) {
            ids->avg_sum = helper_attribute(writer, "avg.sum", column, column->type);
            ids->avg_count = helper_attribute(writer, "avg.count", column, PROFILE_UINT);
        }
        struct profile_column total = *column;
        const struct profile_cell *cell = profile_find_cell(profile, node, ids->metric);
        total.statistic = PROFILE_SUM;
        if (cell && cali_column_value(profile, node, &total, ids->metric, &value)) {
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
        if (!cali_rank_value(profile, node, column, ids->metric, rank, &value))
            continue;
        if (!ids->value)
            ids->value = column_attribute(writer, column);
        add_value(writer, ids->value, column, value);
    }
}

static void add_own_data(struct writer *writer, uint32_t node) {
    text_truncate(&writer->packed, 0);
    if (node == PROFILE_ROOT)
        packed_write_run(&writer->packed, writer->profile, CALI_FIRST_FREE_ID);
    else
        packed_write_cells(&writer->packed, writer->profile, node);
    begin_value(writer, writer->data);
    add_escaped(&writer->values, writer->packed.length ? writer->packed.bytes : ";");
}

/* Writes the values of `node` under the path node `id`. */
static void write_records(struct writer *writer, uint32_t node, uint64_t id, bool with_own_data) {
    const struct profile *profile = writer->profile;
    bool each_rank = profile->each_rank && !writer->bare;
    const struct profile_cell *time =
        each_rank ? profile_find_cell(profile, node, profile_find_metric(profile, METRIC_TIME))
                  : NULL;
    uint32_t ranks = time ? profile_cell_samples(time) : 0;
    for (uint32_t i = 0; i == 0 || i < ranks; i++) {
        if (ranks)
            add_rank(writer, node, profile_cell_sample(time, i).rank);
        else if (!writer->bare && !each_rank)
            add_summary(writer, node);
        if (i == 0 && with_own_data)
            add_own_data(writer, node);
        end_record(writer, id, writer->region_channel);
    }
}

static void write_tree(struct writer *writer) {
    const struct profile *profile = writer->profile;
    write_records(writer, PROFILE_ROOT, 0, true);
    for (uint32_t node = PROFILE_ROOT;
         (node = profile_walk(profile, PROFILE_ROOT, node)) != PROFILE_NONE;) {
        const struct profile_node *region = &profile->nodes.items[node];
        write_node_as(writer, CALI_FIRST_FREE_ID + node, path_attribute(writer, region->attribute),
                      region->name,
                      region->parent == PROFILE_ROOT ? NO_PARENT
                                                     : CALI_FIRST_FREE_ID + region->parent);
        write_records(writer, node, CALI_FIRST_FREE_ID + node, true);
    }
    /* Hatchet refuses a file with no path at all. */
    if (!writer->bare && profile->nodes.items[PROFILE_ROOT].first_child == PROFILE_NONE)
        write_records(writer, PROFILE_ROOT,
                      write_node(writer, path_attribute(writer, "region"), "(run)", NO_PARENT),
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
    uint64_t loop = write_node(writer, path_attribute(writer, "loop"),
                               writer->profile->nodes.items[node].name, NO_PARENT);
    timeseries_rows rows = {0};
    writer->text->failed |= !timeseries_list(writer->profile, node, &rows);
    for (uint32_t i = 0; i < rows.count; i++) {
        const struct timeseries_row *row = &rows.items[i];
        const profile_number values[] = {row->iterations, row->ns / 1e9L, row->avg_rate};
        add_value(writer, column_attribute(writer, &block), &block, row->first_iteration);
        for (size_t j = 0; j < COUNT_OF(values); j++) {
            const struct profile_column *column = &timeseries_columns[j];
            if (isfinite(values[j]))
                add_value(writer, column_attribute(writer, column), column, values[j]);
        }
        end_record(writer, loop, channel);
    }
    free(rows.items);
}

static bool write_timeseries(struct writer *writer) {
    const struct profile_node *nodes = writer->profile->nodes.items;
    uint32_t table = profile_find_node(writer->profile, PROFILE_TABLES, TABLE_TIMESERIES);
    if (table == PROFILE_NONE || !writer->region_channel)
        return false;
    uint64_t channel = write_node(writer, writer->channel, TABLE_TIMESERIES, NO_PARENT);
    for (uint32_t loop = nodes[table].first_child; loop != PROFILE_NONE;
         loop = nodes[loop].next_sibling)
        write_loop(writer, loop, channel);
    return true;
}

/* Each global hangs from `first`, which gives the version. */
static void write_global(struct writer *writer, const struct profile_global *global,
                         uint64_t first) {
    uint64_t above = type_node(global->type);
    if (global->adiak_type) {
        above =
            write_node(writer, own_attribute(writer, "adiak.type", PLAIN, CALI_TYPE_NODE_STRING),
                       global->adiak_type, above);
        above = write_integer_node(
            writer, own_attribute(writer, "adiak.category", PLAIN, CALI_TYPE_NODE_INT),
            global->adiak_category, above);
        above = write_node(writer,
                           own_attribute(writer, "adiak.subcategory", PLAIN, CALI_TYPE_NODE_STRING),
                           global->adiak_subcategory, above);
    }
    uint64_t id = attribute(writer, METADATA, global->name, GLOBAL, above);
    add_id(&writer->attributes, "=", write_node(writer, id, global->value, first));
}

static void write_derived(struct writer *writer, const char *name, uint64_t type, const char *value,
                          uint64_t first) {
    uint64_t id = own_attribute(writer, name, GLOBAL, type);
    add_id(&writer->attributes, "=", write_node(writer, id, value, first));
}

static void write_metric_list(struct writer *writer, const char *name,
                              const struct profile_column *columns, size_t count, uint64_t first) {
    struct text list = {0};
    for (size_t i = 0; i < count; i++)
        text_printf(&list, "%s%s", i ? "," : "", columns[i].name);
    write_derived(writer, name, CALI_TYPE_NODE_STRING, text_string(&list), first);
    writer->text->failed |= list.failed;
    text_free(&list);
}

static void write_globals(struct writer *writer, bool has_timeseries) {
    const struct profile *profile = writer->profile;
    uint64_t first =
        write_node(writer, own_attribute(writer, "ranktap.version", GLOBAL, CALI_TYPE_NODE_STRING),
                   RANKTAP_VERSION, NO_PARENT);
    for (uint32_t i = 0; i < profile->globals.count; i++) {
        const struct profile_global *global = &profile->globals.items[i];
        if (!is_among(global->name, derived_globals, COUNT_OF(derived_globals)))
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
    uint64_t format = write_integer_node(
        writer, own_attribute(writer, "ranktap.format", GLOBAL, CALI_TYPE_NODE_INT), PROFILE_FORMAT,
        first);
    text_add(writer->text, "__rec=globals,ref");
    text_add(writer->text, text_string(&writer->attributes));
    add_id(writer->text, "=", format);
    text_add_char(writer->text, '\n');
}

/* Returns an errno, if it wrote to a file. */
static int write_profile(const struct profile *profile, struct text *text, int descriptor,
                         bool bare) {
    struct writer writer = {.profile = profile,
                            .text = text,
                            .descriptor = descriptor,
                            .bare = bare,
                            .next_id = CALI_FIRST_FREE_ID + (uint64_t)profile->nodes.count,
                            .columns = calloc(profile->columns.count + 1, sizeof *writer.columns)};
    if (!writer.columns) {
        text->failed = true;
        return ENOMEM;
    }
    for (uint32_t i = 0; i < profile->columns.count; i++)
        writer.columns[i].metric = profile_find_metric(profile, profile->columns.items[i].metric);
    writer.alias = own_attribute(&writer, "attribute.alias", PLAIN, CALI_TYPE_NODE_STRING);
    writer.unit = own_attribute(&writer, "attribute.unit", PLAIN, CALI_TYPE_NODE_STRING);
    writer.data = own_attribute(&writer, PACKED_ATTRIBUTE, HIDDEN_TEXT, CALI_TYPE_NODE_STRING);
    if (!bare && profile->each_rank) {
        writer.rank = own_attribute(&writer, CALI_RANK_ATTRIBUTE, RANK, CALI_TYPE_NODE_INT);
    } else if (!bare) {
        writer.channel =
            own_attribute(&writer, CALI_CHANNEL_ATTRIBUTE, PLAIN, CALI_TYPE_NODE_STRING);
        writer.region_channel = write_node(&writer, writer.channel, CALI_REGION_CHANNEL, NO_PARENT);
    }
    write_tree(&writer);
    write_globals(&writer, write_timeseries(&writer));
    text->failed |=
        profile->failed || writer.attributes.failed || writer.values.failed || writer.packed.failed;
    drain(&writer, 0);
    free(writer.columns);
    map_free(&writer.declared);
    map_free(&writer.taken);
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

static bool write_in_pieces(int descriptor, const void *profile) {
    struct text piece = {0};
    int status = write_profile(profile, &piece, descriptor, false);
    text_free(&piece);
    errno = status;
    return status == 0;
}

bool cali_write_file(const struct profile *profile, const char *path, struct error *error) {
    return file_replace_by(path, write_in_pieces, profile, error);
}
