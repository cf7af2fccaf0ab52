#include "cali/columns.h"

#include "base/digits.h"
#include "profile/gpu_names.h"
#include "profile/stacks.h"

#include <math.h>
#include <string.h>

enum { METADATA_LIMIT = 16, SECONDS = 9, NANOSECONDS = 0 };

const struct cali_source cali_sources[CALI_SOURCES] = {
    {"inclusive#sum#time.duration", METRIC_TIME, "ns", SECONDS},
    {"scale#sum#time.duration.ns", METRIC_SELF, "ns", SECONDS},
    {"sum#rc.count", METRIC_CALLS, "count", 0},
    {"iscale#t.gpu.c", GPU_TIME, "ns", SECONDS},
    {"iscale#t.gpu.r", GPU_TIME, "ns", SECONDS},
    {"scale#t.gpu.c", GPU_TIME ".self", "ns", SECONDS},
    {"scale#t.gpu.r", GPU_TIME ".self", "ns", SECONDS},
    {"sum#sum#total.send.count", "comm.sends", "count", 0},
    {"min#min#total.send.count", "comm.sends.min", "count", 0},
    {"max#max#total.send.count", "comm.sends.max", "count", 0},
    {"sum#sum#total.recv.count", "comm.recvs", "count", 0},
    {"min#min#total.recv.count", "comm.recvs.min", "count", 0},
    {"max#max#total.recv.count", "comm.recvs.max", "count", 0},
    {"sum#sum#mpi.send.size", "comm.bytes_sent", "bytes", 0},
    {"min#min#mpi.send.size", "comm.bytes_sent.min", "bytes", 0},
    {"max#max#mpi.send.size", "comm.bytes_sent.max", "bytes", 0},
    {"sum#sum#mpi.recv.size", "comm.bytes_received", "bytes", 0},
    {"min#min#mpi.recv.size", "comm.bytes_received.min", "bytes", 0},
    {"max#max#mpi.recv.size", "comm.bytes_received.max", "bytes", 0},
};

/* Columns of one rank's values, the preferred first. JSON files have only the aliases. */
static const struct {
    const char *name;
    enum cali_quantity quantity;
    uint32_t decimals;
} quantities[] = {
    {"sum#sum#time.duration", CALI_SELF_TIME, SECONDS},
    {"sum#sum#sum#time.duration", CALI_SELF_TIME, SECONDS},
    {"sum#avg#sum#time.duration", CALI_SELF_TIME, SECONDS},
    {"sum#time.duration", CALI_SELF_TIME, SECONDS},
    {"time.duration", CALI_SELF_TIME, SECONDS},
    {"scale#sum#time.duration.ns", CALI_SELF_TIME, SECONDS},
    {"sum#sum#time.duration.ns", CALI_SELF_TIME, NANOSECONDS},
    {"sum#time.duration.ns", CALI_SELF_TIME, NANOSECONDS},
    {"time.duration.ns", CALI_SELF_TIME, NANOSECONDS},
    {"scale#sum#cupti.host.duration", CALI_SELF_TIME, SECONDS},
    {"sum#scale#sum#cupti.host.duration", CALI_SELF_TIME, SECONDS},
    {"scount", CALI_SELF_TIME, SECONDS},
    {"sum#scount", CALI_SELF_TIME, SECONDS},
    {"time", CALI_SELF_TIME, SECONDS},

    {"inclusive#scale#sum#cupti.host.duration", CALI_INCLUSIVE_TIME, SECONDS},
    {"inclusive#sum#time.duration", CALI_INCLUSIVE_TIME, SECONDS},
    {"sum#inclusive#sum#time.duration", CALI_INCLUSIVE_TIME, SECONDS},
    {"sum#avg#inclusive#sum#time.duration", CALI_INCLUSIVE_TIME, SECONDS},
    {"iscale#sum#time.duration.ns", CALI_INCLUSIVE_TIME, SECONDS},
    {"time (inc)", CALI_INCLUSIVE_TIME, SECONDS},

    {"scale#cupti.activity.duration", CALI_GPU_TIME, SECONDS},
    {"sum#scale#cupti.activity.duration", CALI_GPU_TIME, SECONDS},
    {"scale#sum#rocm.activity.duration", CALI_GPU_TIME, SECONDS},
    {"scale#t.gpu.c", CALI_GPU_TIME, SECONDS},
    {"scale#t.gpu.r", CALI_GPU_TIME, SECONDS},
    {"time (gpu)", CALI_GPU_TIME, SECONDS},
    {"GPU time (E)", CALI_GPU_TIME, SECONDS},

    {"sum#rc.count", CALI_CALLS, 0},
    {"sum#sum#rc.count", CALI_CALLS, 0},
    {"sum#sum#region.count", CALI_CALLS, 0},
    {"sum#region.count", CALI_CALLS, 0},
    {"region.count", CALI_CALLS, 0},
    {"Calls", CALI_CALLS, 0},
    {"Visits", CALI_CALLS, 0},
};

static enum cali_operation operation_of(const struct cali_node *attribute) {
    static const struct {
        const char *prefix;
        enum cali_operation operation;
    } prefixes[] = {{"min#", CALI_MIN},   {"max#", CALI_MAX},      {"avg#", CALI_AVG},
                    {"sum#", CALI_SUM},   {"scale#", CALI_SUM},    {"iscale#", CALI_SUM},
                    {"scount", CALI_SUM}, {"inclusive#", CALI_SUM}};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (has_prefix(attribute->data, prefixes[i].prefix))
            return prefixes[i].operation;
    }

    bool is_raw_amount = attribute->flags & CALI_FLAG_AGGREGATABLE && !strchr(attribute->data, '#');
    return is_raw_amount || strcmp(attribute->data, "count") == 0 ? CALI_SUM : CALI_UNKNOWN;
}

static enum cali_use use_of(const struct cali_node *attribute) {
    const char *name = attribute->data;
    if (strcmp(name, CALI_RANK_ATTRIBUTE) == 0)
        return CALI_RANK_NUMBER;
    if (has_prefix(name, "avg.sum#"))
        return CALI_AVERAGE_SUM;
    if (has_prefix(name, "avg.count#"))
        return CALI_AVERAGE_COUNT;

    bool is_number = attribute->type != PROFILE_STRING && attribute->type != PROFILE_BOOL;
    /* These say when an event was and which, not how much of anything. */
    bool marks_event = has_prefix(name, "event.") || has_prefix(name, "time.offset") ||
                       has_prefix(name, "iteration#");
    if (!is_number || marks_event || attribute->flags & CALI_FLAG_HIDDEN)
        return CALI_UNUSED;
    return CALI_VALUE;
}

static void read_metadata(struct cali_column *column, const struct cali_parser *parser,
                          uint32_t attribute) {
    const struct cali_node *nodes = parser->nodes.items;
    uint32_t above = nodes[attribute].parent;
    for (int steps = 0; above != PROFILE_NONE && steps < METADATA_LIMIT; steps++) {
        const char *key = nodes[nodes[above].attribute].data;
        if (strcmp(key, CALI_ALIAS_ATTRIBUTE) == 0)
            column->alias = nodes[above].data;
        else if (strcmp(key, CALI_UNIT_ATTRIBUTE) == 0 || strcmp(key, "time.unit") == 0)
            column->unit = nodes[above].data;
        above = nodes[above].parent;
    }
}

static void find_source(struct cali_column *column) {
    bool is_statistic = has_prefix(column->name, "min#") || has_prefix(column->name, "max#") ||
                        has_prefix(column->name, "sum#") || has_prefix(column->name, "avg#");
    for (uint32_t row = 0; is_statistic && row < CALI_SOURCES; row++) {
        if (strcmp(column->operand, cali_sources[row].name) == 0)
            column->source = row;
    }
}

static void find_quantity(struct cali_column *column) {
    for (uint32_t row = 0; row < COUNT_OF(quantities); row++) {
        if (strcmp(column->name, quantities[row].name) != 0)
            continue;
        column->quantity = quantities[row].quantity;
        column->decimals = quantities[row].decimals;
        column->preference = row;
        column->operation = CALI_SUM;
    }

    if (column->decimals == SECONDS && strcmp(column->unit, "usec") == 0)
        column->decimals = CALI_MICROSECONDS;
}

struct cali_column cali_column_describe(const struct cali_parser *parser, uint32_t attribute) {
    const struct cali_node *node = &parser->nodes.items[attribute];
    const char *mark = strchr(node->data, '#');
    struct cali_column column = {.name = node->data,
                                 .alias = "",
                                 .unit = "",
                                 .type = node->type,
                                 .use = use_of(node),
                                 .operation = operation_of(node),
                                 .operand = mark ? mark + 1 : "",
                                 .source = PROFILE_NONE,
                                 .metric = PROFILE_NONE};
    if (column.use == CALI_VALUE) {
        read_metadata(&column, parser, attribute);
        find_source(&column);
        find_quantity(&column);
    }

    return column;
}

/* Whether the import makes a metric of this name from other columns. */
static bool is_our_metric(const char *name) {
    for (uint32_t row = 0; row < CALI_SOURCES; row++) {
        if (strcmp(name, cali_sources[row].metric) == 0)
            return true;
    }
    return stacks_has_metric(name);
}

void cali_column_declare(struct cali_column *column, struct profile *profile,
                         const struct cali_source *source, enum profile_statistic statistic) {
    struct text metric = {0};
    if (source)
        text_add(&metric, source->metric);
    else
        text_printf(&metric, "%s%s", column->name, is_our_metric(column->name) ? ".column" : "");

    column->metric =
        profile_metric(profile, text_string(&metric), source ? source->unit : column->unit);
    profile_add_column(profile,
                       &(struct profile_column){.name = column->name,
                                                .alias = column->alias,
                                                .unit = column->unit,
                                                .metric = text_string(&metric),
                                                .statistic = statistic,
                                                .type = column->type,
                                                .decimals = source ? source->decimals : 0});
    profile->failed |= metric.failed;
    text_free(&metric);
}

profile_number cali_read_number(const char *word) {
    char *end;
    profile_number value = digits_read_real(word, &end);
    bool is_number = end != word && !end[strspn(end, " \t")];
    return is_number && fabsl(value) <= PROFILE_VALUE_LIMIT ? value : NAN;
}

bool cali_read_amount(const char *word, double largest, profile_number *value,
                      struct error *error) {
    *value = cali_read_number(word);
    return (*value >= 0 && *value <= largest) ||
           error_set(error, "'%.40s' is not a possible value", word);
}
