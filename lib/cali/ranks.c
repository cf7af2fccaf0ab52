/* Imports records that each hold values of one rank. Many may share a rank and a region: one for
 * each event, kernel or sampled function. */
#include "cali/import.h"

#include "base/file.h"
#include "profile/gpu_names.h"
#include "profile/stacks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_LIMIT = 20000000 }; /* Ranks x nodes. */

/* Where a value goes: the call tree, or one of the tables. */
enum place { IN_TREE, IN_STACKS, IN_SAMPLED, IN_KERNELS };

struct imported_value {
    double value; /* In the column's unit. */
    uint32_t rank, node;
    uint16_t column, place;
};

/* Times that are summed up a tree. */
enum rollup { HOST, GPU, SAMPLED, ROLLUPS };

static const struct {
    const char *self, *inclusive;
} rollup_metrics[ROLLUPS] = {[HOST] = {METRIC_SELF, METRIC_TIME},
                             [GPU] = {GPU_TIME ".self", GPU_TIME},
                             [SAMPLED] = {METRIC_SAMPLED_SELF, METRIC_SAMPLED}};

/* One rank's times at one node, in ns. */
struct tally {
    double given[ROLLUPS], children[ROLLUPS];
    bool has_given[ROLLUPS], has_children[ROLLUPS];
    bool touched;
};

struct storing {
    struct profile *profile;
    struct cali_column *columns;
    uint32_t chosen[CALI_QUANTITIES]; /* The column that is used for each, or PROFILE_NONE. */
    struct tally *tallies;            /* By node. */
    uint32_t *touched, touched_count;
};

static void keep(struct cali_import *import, struct profile *profile, struct imported_value value,
                 enum place place, uint32_t node) {
    if (node == PROFILE_NONE)
        return;

    value.place = (uint16_t)place;
    value.node = node;

    struct imported_value *slot = ARRAY_ADD(import->values);
    if (slot)
        *slot = value;
    else
        profile->failed = true;
}

const char *cali_ranks_word(const struct cali_import *import, const struct cali_parser *parser) {
    for (uint32_t i = 0; i < parser->entries.count; i++) {
        if (cali_import_column(import, parser, i)->use == CALI_RANK_NUMBER)
            return parser->entries.items[i].value;
    }

    for (uint32_t i = 0; i < parser->references.count; i++) {
        uint32_t rank = parser->nodes.items[parser->references.items[i]].rank;
        if (rank != PROFILE_NONE)
            return parser->nodes.items[rank].data;
    }

    return NULL;
}

static bool read_rank(struct cali_import *import, const struct cali_parser *parser, uint32_t *rank,
                      struct error *error) {
    const char *word = cali_ranks_word(import, parser);
    profile_number value;
    *rank = PROFILE_NONE;
    if (!word)
        return true;
    if (!cali_read_amount(word, PROFILE_RANK_LIMIT - 1, &value, error))
        return false;

    *rank = (uint32_t)value;
    import->has_ranks = true;
    if (*rank >= import->ranks_seen)
        import->ranks_seen = *rank + 1;
    return true;
}

/* The time since the record before. It stands for a sample only if all records are samples. */
static bool is_duration(const struct cali_column *column) {
    return strstr(column->name, "duration") != NULL;
}

/* A trace's samples name code too, but lie among other events. */
static bool is_sampled_time(const struct cali_import *import, const struct cali_column *column) {
    return column->quantity == CALI_SELF_TIME &&
           (!is_duration(column) || (has_prefix(column->name, "sum#") && !import->has_events));
}

static void drop_sampled_durations(struct cali_import *import) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < import->values.count; i++) {
        struct imported_value value = import->values.items[i];
        bool is_sampled = value.place == IN_STACKS || value.place == IN_SAMPLED;
        if (!is_sampled || !is_duration(&import->columns.items[value.column]))
            import->values.items[kept++] = value;
    }

    import->values.count = kept;
}

bool cali_ranks_add(struct cali_import *import, const struct cali_parser *parser,
                    struct profile *profile, uint32_t node, struct error *error) {
    uint32_t rank;
    if (!read_rank(import, parser, &rank, error))
        return false;

    for (uint32_t i = 0; i < parser->entries.count; i++) {
        const struct cali_column *column = cali_import_column(import, parser, i);
        const char *word = parser->entries.items[i].value;
        profile_number number;
        if (column->use != CALI_VALUE)
            continue;

        if (column->quantity == CALI_OTHER)
            number = cali_read_number(word);
        else if (!cali_read_amount(word, 1e19, &number, error))
            return false;
        if (isnan(number))
            continue;

        struct imported_value value = {.value = (double)number,
                                       .rank = rank,
                                       .column = (uint16_t)(column - import->columns.items)};
        keep(import, profile, value, IN_TREE, node);
        if (is_sampled_time(import, column)) {
            struct cali_code_rows code = cali_code_find_rows(import, parser, profile, node);
            import->has_events |= code.function == PROFILE_NONE && value.value > 0;
            keep(import, profile, value, IN_STACKS, code.stack);
            keep(import, profile, value, IN_SAMPLED, code.function);
            keep(import, profile, value, IN_SAMPLED, code.line);
        } else if (column->quantity == CALI_GPU_TIME) {
            keep(import, profile, value, IN_KERNELS, cali_code_find_kernel(parser, profile));
        }
    }
    return true;
}

/* Events before MPI_Init have no rank. In one rank's file they are that rank's; else rank 0's. */
static void adopt_values_without_rank(struct cali_import *import) {
    uint32_t lowest = import->has_ranks ? import->ranks_seen - 1 : 0;
    for (uint32_t i = 0; i < import->values.count; i++) {
        if (import->values.items[i].rank < lowest)
            lowest = import->values.items[i].rank;
    }

    for (uint32_t i = 0; i < import->values.count; i++) {
        if (import->values.items[i].rank == PROFILE_NONE)
            import->values.items[i].rank = lowest;
    }
}

/* Early versions of Caliper counted whole microseconds, and their JSON names no unit or version. */
static bool is_in_microseconds(const struct cali_import *import, const struct profile *profile,
                               uint32_t column) {
    enum { UNLIKELY_SECONDS = 1000 };
    if (*import->columns.items[column].unit ||
        !path_has_suffix(import->columns.items[column].name, "time.duration") ||
        profile_find_global(profile, "cali.caliper.version"))
        return false;

    double largest = 0;
    for (uint32_t i = 0; i < import->values.count; i++) {
        const struct imported_value *value = &import->values.items[i];
        if (value->column != column)
            continue;
        if (value->value != floor(value->value))
            return false;
        largest = fmax(largest, value->value);
    }
    return largest >= UNLIKELY_SECONDS;
}

static void choose_columns(struct storing *storing, const struct cali_import *import) {
    uint32_t *chosen = storing->chosen;
    for (int quantity = 0; quantity < CALI_QUANTITIES; quantity++)
        chosen[quantity] = PROFILE_NONE;

    for (uint32_t i = 0; i < import->columns.count; i++) {
        const struct cali_column *column = &storing->columns[i];
        uint32_t best = chosen[column->quantity];
        if (column->quantity != CALI_OTHER &&
            (best == PROFILE_NONE || column->preference < storing->columns[best].preference))
            chosen[column->quantity] = i;
    }

    /* Self times are what was measured; Caliper's inclusive ones can count a region many times. */
    if (chosen[CALI_SELF_TIME] != PROFILE_NONE)
        chosen[CALI_INCLUSIVE_TIME] = PROFILE_NONE;

    uint32_t time = chosen[CALI_SELF_TIME];
    if (time == PROFILE_NONE)
        time = chosen[CALI_INCLUSIVE_TIME];
    if (time != PROFILE_NONE && is_in_microseconds(import, storing->profile, time)) {
        storing->columns[time].decimals = CALI_MICROSECONDS;
        profile_add_warning(storing->profile,
                            &(struct profile_warning){
                                .text = "the file's times are whole numbers with no unit, so they "
                                        "are taken as microseconds, as early Caliper wrote them"});
    }
}

static enum profile_statistic statistic_of_sums(enum cali_operation operation) {
    switch (operation) {
    case CALI_MIN:
        return PROFILE_MIN;
    case CALI_MAX:
        return PROFILE_MAX;
    case CALI_SUM:
        return PROFILE_SUM;
    default:
        return PROFILE_AVG;
    }
}

static void declare_columns(struct storing *storing, uint32_t count, bool summed) {
    static const char *const metrics[CALI_QUANTITIES] = {[CALI_SELF_TIME] = METRIC_SELF,
                                                         [CALI_INCLUSIVE_TIME] = METRIC_TIME,
                                                         [CALI_GPU_TIME] = (GPU_TIME ".self"),
                                                         [CALI_CALLS] = METRIC_CALLS};

    for (uint32_t i = 0; i < count; i++) {
        struct cali_column *column = &storing->columns[i];
        struct cali_source source = {.metric = metrics[column->quantity],
                                     .unit = column->quantity == CALI_CALLS ? "count" : "ns",
                                     .decimals = column->decimals};
        if (column->use != CALI_VALUE)
            continue;

        enum profile_statistic statistic =
            summed ? statistic_of_sums(column->operation) : PROFILE_EACH_RANK;
        bool is_chosen = storing->chosen[column->quantity] == i;
        cali_column_declare(column, storing->profile, is_chosen ? &source : NULL, statistic);
    }
}

static void add_time(struct profile *profile, uint32_t node, const char *metric, uint32_t rank,
                     double ns) {
    profile_add_value(profile, node, profile_metric(profile, metric, "ns"), rank, ns);
}

static void add_to_tally(struct storing *storing, uint32_t node, enum rollup rollup, double ns) {
    storing->tallies[node].given[rollup] += ns;
    storing->tallies[node].has_given[rollup] = true;

    for (; node != PROFILE_NONE && node != PROFILE_TABLES && !storing->tallies[node].touched;
         node = storing->profile->nodes.items[node].parent) {
        storing->tallies[node].touched = true;
        storing->touched[storing->touched_count++] = node;
    }
}

/* `value` is all that one rank has in one column at one node. */
static void store_value(struct storing *storing, struct imported_value value) {
    const struct cali_column *column = &storing->columns[value.column];
    struct profile *profile = storing->profile;
    if (storing->chosen[column->quantity] != value.column) {
        if (value.place == IN_TREE)
            profile_add_value(profile, value.node, column->metric, value.rank, value.value);
        return;
    }

    double amount = round(value.value * pow(10, column->decimals));
    if (column->quantity == CALI_CALLS || value.place == IN_KERNELS)
        profile_add_value(profile, value.node, column->metric, value.rank, amount);
    else if (value.place == IN_SAMPLED)
        add_time(profile, value.node, METRIC_SAMPLED_SELF, value.rank, amount);
    else if (value.place == IN_STACKS)
        add_to_tally(storing, value.node, SAMPLED, amount);
    else
        add_to_tally(storing, value.node, column->quantity == CALI_GPU_TIME ? GPU : HOST, amount);
}

static void roll_up(struct storing *storing, uint32_t node, enum rollup rollup, uint32_t rank) {
    struct profile *profile = storing->profile;
    const struct tally *tally = &storing->tallies[node];
    double self = tally->given[rollup], inclusive = self + tally->children[rollup];

    /* The record without a path holds the time outside all regions, even in inclusive columns. */
    if (rollup == HOST && storing->chosen[CALI_INCLUSIVE_TIME] != PROFILE_NONE &&
        tally->has_given[rollup] && node != PROFILE_ROOT) {
        inclusive = tally->given[rollup];
        self = fmax(0, inclusive - tally->children[rollup]);
    }

    add_time(profile, node, rollup_metrics[rollup].inclusive, rank, inclusive);
    if (tally->has_given[rollup])
        add_time(profile, node, rollup_metrics[rollup].self, rank, self);

    uint32_t parent = profile->nodes.items[node].parent;
    if (parent == PROFILE_TABLES) { /* This is the total of all stacks. */
        add_time(profile, profile_find_table(profile, TABLE_SAMPLED), METRIC_SAMPLED, rank,
                 inclusive);
    } else if (parent != PROFILE_NONE) {
        storing->tallies[parent].children[rollup] += inclusive;
        storing->tallies[parent].has_children[rollup] = true;
    }
}

static int compare_children_first(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)right, *(const uint32_t *)left);
}

static void store_tallies(struct storing *storing, uint32_t rank) {
    array_sort(storing->touched, storing->touched_count, sizeof *storing->touched,
               compare_children_first);

    for (uint32_t i = 0; i < storing->touched_count; i++) {
        struct tally *tally = &storing->tallies[storing->touched[i]];
        for (enum rollup rollup = 0; rollup < ROLLUPS; rollup++) {
            if (tally->has_given[rollup] || tally->has_children[rollup])
                roll_up(storing, storing->touched[i], rollup, rank);
        }
        *tally = (struct tally){0};
    }

    storing->touched_count = 0;
}

static int compare_values(const void *left_item, const void *right_item) {
    const struct imported_value *left = left_item, *right = right_item;
    if (left->rank != right->rank)
        return COMPARE(left->rank, right->rank);
    if (left->node != right->node)
        return COMPARE(left->node, right->node);
    return COMPARE(left->column, right->column);
}

/* NaN where the two cannot be combined: an average of averages would need their weights. */
static double combine(enum cali_operation operation, double left, double right) {
    switch (operation) {
    case CALI_MIN:
        return fmin(left, right);
    case CALI_MAX:
        return fmax(left, right);
    case CALI_SUM:
        return left + right;
    default:
        return left == right ? left : NAN;
    }
}

static bool store_values(struct storing *storing, const struct cali_import *import,
                         struct error *error) {
    const struct imported_value *next = import->values.items;
    uint64_t stored = 0;
    for (uint32_t i = 0; i < import->values.count;) {
        struct imported_value value = next[i++];
        for (; i < import->values.count && compare_values(&value, &next[i]) == 0; i++)
            value.value =
                combine(storing->columns[value.column].operation, value.value, next[i].value);

        store_value(storing, value);
        if (i < import->values.count && next[i].rank == value.rank)
            continue;

        stored += storing->touched_count;
        if (stored > VALUE_LIMIT)
            return error_set(error, "ranks x regions is past the limit of %d", VALUE_LIMIT);
        store_tallies(storing, value.rank);
    }
    return true;
}

/* The cell holds the whole job's value as if it were rank 0's. */
static void spread_over_job(struct profile_cell *cell, enum cali_operation operation,
                            uint32_t size) {
    profile_number value = cell->sum;
    cell_drop_list(cell);
    cell->min_rank = cell->max_rank = PROFILE_NONE;
    cell->min = operation == CALI_MIN ? value : NAN;
    cell->max = operation == CALI_MAX ? value : NAN;
    cell->sum = operation == CALI_MIN || operation == CALI_MAX ? NAN : value;
    cell->ranks = operation == CALI_AVG || operation == CALI_UNKNOWN ? 1 : size;
}

static void spread_sums(const struct cali_import *import, struct profile *profile) {
    enum cali_operation *by_metric = calloc(profile->metrics.count + 1, sizeof *by_metric);
    profile->failed |= !by_metric;
    if (profile->failed) {
        free(by_metric);
        return;
    }

    for (uint32_t metric = 0; metric < profile->metrics.count; metric++)
        by_metric[metric] = CALI_SUM;
    for (uint32_t i = 0; i < import->columns.count; i++) {
        if (import->columns.items[i].metric != PROFILE_NONE)
            by_metric[import->columns.items[i].metric] = import->columns.items[i].operation;
    }

    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        struct profile_cell *cells = profile->nodes.items[node].cells.items;
        for (uint32_t i = 0; i < profile->nodes.items[node].cells.count; i++)
            spread_over_job(&cells[i], by_metric[cells[i].metric], profile->size);
    }
    profile->has_rank_values = profile->each_rank = false;
    profile->entered_unknown = true;
    free(by_metric);
}

bool cali_ranks_finish(struct cali_import *import, struct profile *profile, bool summed,
                       struct error *error) {
    struct storing storing = {.profile = profile,
                              .columns = import->columns.items,
                              .tallies = calloc(profile->nodes.count, sizeof(struct tally)),
                              .touched = calloc(profile->nodes.count, sizeof(uint32_t))};
    profile->each_rank = true;
    choose_columns(&storing, import);
    declare_columns(&storing, import->columns.count, summed);

    if (import->has_events)
        drop_sampled_durations(import);
    adopt_values_without_rank(import);
    ARRAY_SORT(import->values, compare_values);
    bool done = storing.tallies && storing.touched ? store_values(&storing, import, error)
                                                   : error_set(error, "out of memory");
    if (done && summed)
        spread_sums(import, profile);

    free(storing.tallies);
    free(storing.touched);
    return done;
}
