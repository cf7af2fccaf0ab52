/* Imports spot's records, whose columns are statistics over the ranks that entered a region. */
#include "cali/import.h"

#include "base/digits.h"

#include <math.h>
#include <string.h>

/* Until the globals give the job's size, such a cell counts as one rank's. */
struct uncounted_cell {
    uint32_t node, metric;
    bool from_average;
};

struct record {
    struct cali_import *import;
    struct profile *profile;
    uint32_t node;
    uint32_t entered; /* 0 if the record does not say. */
};

static const enum profile_statistic statistics[CALI_OPERATIONS] = {[CALI_MIN] = PROFILE_MIN,
                                                                   [CALI_MAX] = PROFILE_MAX,
                                                                   [CALI_SUM] = PROFILE_SUM,
                                                                   [CALI_AVG] = PROFILE_AVG};

/* A whole number, or NaN for a NULL word. Integers where they serve, as long doubles are slow. */
HOT_INLINE bool read_scaled(const char *word, uint32_t decimals, uint32_t times,
                            profile_number *value, struct error *error) {
    struct decimal number;
    uint64_t whole;
    if (word && times == 1 && decimal_read(word, &number) &&
        decimal_round((struct decimal){number.digits, number.exponent + (int)decimals}, &whole) &&
        whole <= INT64_MAX) {
        *value = (int64_t)whole;
        return true;
    }

    profile_number given = NAN;
    if (word && !cali_read_amount(word, 1e19, &given, error))
        return false;
    *value = roundl(given * times * pow(10, decimals));
    return true;
}

/* The hidden value that Caliper writes just after the average at `entry`, or NULL. */
static const char *beside_average(const struct cali_import *import,
                                  const struct cali_parser *parser, uint32_t entry,
                                  enum cali_use use) {
    const char *operand = cali_import_column(import, parser, entry)->operand;
    for (uint32_t i = entry + 1; i <= entry + 2 && i < parser->entries.count; i++) {
        const struct cali_column *column = cali_import_column(import, parser, i);
        if (column->use == use && strcmp(column->operand, operand) == 0)
            return parser->entries.items[i].value;
    }

    return NULL;
}

static bool read_count(const char *word, uint32_t *count, struct error *error) {
    uint64_t whole = 0;
    if (*word && !word[digits_read(word, &whole)] && whole <= PROFILE_RANK_LIMIT) {
        *count = (uint32_t)whole;
        return true;
    }

    profile_number value;
    if (!cali_read_amount(word, PROFILE_RANK_LIMIT, &value, error))
        return false;
    *count = (uint32_t)value;
    return true;
}

/* One of a source's statistics as it is written, or NULL. */
static const char *word_of(const struct record *record, const struct cali_parser *parser,
                           uint32_t row, enum cali_operation operation) {
    uint32_t entry_plus_one = record->import->layout.entry_plus_one[row][operation];
    return entry_plus_one ? parser->entries.items[entry_plus_one - 1].value : NULL;
}

static bool count_entered(struct record *record, const struct cali_parser *parser,
                          struct error *error) {
    uint32_t count_plus_one = record->import->layout.count_plus_one;
    if (count_plus_one)
        return read_count(parser->entries.items[count_plus_one - 1].value, &record->entered, error);

    /* Tools that rewrite a file drop its hidden columns. */
    const char *sum = word_of(record, parser, CALI_TIME_SOURCE, CALI_SUM);
    const char *average = word_of(record, parser, CALI_TIME_SOURCE, CALI_AVG);
    if (sum && average) {
        profile_number ranks = roundl(cali_read_number(sum) / cali_read_number(average));
        if (ranks >= 1 && ranks <= PROFILE_RANK_LIMIT)
            record->entered = (uint32_t)ranks;
    }
    return true;
}

/* `given.ranks` is 0 if it is not known. */
HOT_INLINE void store(const struct record *record, uint32_t metric, struct profile_cell given,
                      bool from_average) {
    struct profile_cell *cell = profile_cell(record->profile, record->node, metric);
    if (!cell)
        return;

    /* Regions of different kinds may share a path: sums add up, and extremes are unknown. */
    bool is_first = !cell->ranks;
    cell->min = is_first ? given.min : NAN;
    cell->max = is_first ? given.max : NAN;
    cell->sum = is_first ? given.sum : cell->sum + given.sum;
    if (given.ranks > cell->ranks)
        cell->ranks = given.ranks;
    if (cell->ranks)
        return;

    cell->ranks = 1;
    struct uncounted_cell *uncounted = ARRAY_ADD(record->import->uncounted);
    if (uncounted)
        *uncounted = (struct uncounted_cell){record->node, metric, from_average};
    else
        record->profile->failed = true;
}

static bool store_source(const struct record *record, const struct cali_parser *parser,
                         uint32_t row, struct error *error) {
    const char *words[CALI_OPERATIONS];
    for (enum cali_operation operation = 0; operation < CALI_OPERATIONS; operation++)
        words[operation] = word_of(record, parser, row, operation);

    uint32_t decimals = cali_sources[row].decimals;
    bool from_average = !words[CALI_SUM];
    uint32_t times = from_average && record->entered ? record->entered : 1;
    struct profile_cell given = {.ranks = record->entered};
    if (!read_scaled(words[CALI_MIN], decimals, 1, &given.min, error) ||
        !read_scaled(words[CALI_MAX], decimals, 1, &given.max, error) ||
        !read_scaled(words[from_average ? CALI_AVG : CALI_SUM], decimals, times, &given.sum, error))
        return false;

    store(record, record->import->layout.metrics[row], given, from_average);
    return true;
}

/* A column that reports do not know is a metric of its own, with only the statistic that it is. */
static bool store_other(const struct record *record, const struct cali_parser *parser,
                        uint32_t entry, struct error *error) {
    const struct cali_column *column = cali_import_column(record->import, parser, entry);
    profile_number value = cali_read_number(parser->entries.items[entry].value);
    struct profile_cell given = {.min = NAN, .max = NAN, .sum = NAN, .ranks = record->entered};
    if (isnan(value))
        return true;

    if (column->operation == CALI_MIN) {
        given.min = value;
    } else if (column->operation == CALI_MAX) {
        given.max = value;
    } else if (column->operation == CALI_SUM) {
        given.sum = value;
    } else if (column->operation == CALI_AVG) {
        const char *count = beside_average(record->import, parser, entry, CALI_AVERAGE_COUNT);
        const char *sum = beside_average(record->import, parser, entry, CALI_AVERAGE_SUM);
        if (count && !read_count(count, &given.ranks, error))
            return false;
        given.sum = value * (given.ranks ? given.ranks : 1);
        if (count && sum && column->type != PROFILE_DOUBLE) /* The average was rounded down. */
            given.sum = cali_read_number(sum);
    } else {
        given.sum = value;
        given.ranks = 1;
    }

    bool adds_up = column->operation == CALI_SUM;
    if (!adds_up && profile_find_cell(record->profile, record->node, column->metric))
        given.sum = NAN;
    store(record, column->metric, given, column->operation == CALI_AVG);
    return true;
}

static void declare(struct cali_column *column, struct profile *profile) {
    const struct cali_source *source =
        column->source == PROFILE_NONE ? NULL : &cali_sources[column->source];
    enum profile_statistic statistic =
        column->operation == CALI_UNKNOWN ? PROFILE_AVG : statistics[column->operation];

    cali_column_declare(column, profile, source, statistic);
}

static bool is_other(const struct cali_column *column) {
    return column->use == CALI_VALUE && column->source == PROFILE_NONE;
}

static void find_layout(struct cali_import *import, const struct cali_parser *parser,
                        struct profile *profile) {
    struct cali_layout *layout = &import->layout;
    *layout = (struct cali_layout){.number = parser->layout, .first_other = parser->entries.count};
    for (uint32_t i = 0; i < parser->entries.count; i++) {
        struct cali_column *column = cali_import_column(import, parser, i);
        if (column->use == CALI_VALUE && column->metric == PROFILE_NONE)
            declare(column, profile);

        if (column->source != PROFILE_NONE) {
            layout->rows |= 1u << column->source;
            layout->entry_plus_one[column->source][column->operation] = i + 1;
            layout->metrics[column->source] = column->metric;
        } else if (column->use == CALI_AVERAGE_COUNT &&
                   strcmp(column->operand, cali_sources[CALI_TIME_SOURCE].name) == 0) {
            layout->count_plus_one = i + 1;
        } else if (is_other(column) && i < layout->first_other) {
            layout->first_other = i;
        }
    }
}

bool cali_statistics_add(struct cali_import *import, const struct cali_parser *parser,
                         struct profile *profile, uint32_t node, struct error *error) {
    struct record record = {import, profile, node, 0};
    if (import->layout.number != parser->layout)
        find_layout(import, parser, profile);

    if (!count_entered(&record, parser, error))
        return false;
    if (record.entered > import->ranks_seen)
        import->ranks_seen = record.entered;

    uint32_t rows = import->layout.rows;
    for (uint32_t row = 0; rows >> row; row++) {
        if (rows >> row & 1 && !store_source(&record, parser, row, error))
            return false;
    }
    for (uint32_t i = import->layout.first_other; i < parser->entries.count; i++) {
        if (is_other(cali_import_column(import, parser, i)) &&
            !store_other(&record, parser, i, error))
            return false;
    }
    return true;
}

/* The root's record holds only the time outside regions, and other records may be missing. */
static void total_children(struct profile *profile, uint32_t metric) {
    for (uint32_t node = profile->nodes.count; node-- > 0;) {
        if (node != PROFILE_ROOT && profile_find_cell(profile, node, metric))
            continue;

        for (uint32_t child = profile->nodes.items[node].first_child; child != PROFILE_NONE;
             child = profile->nodes.items[child].next_sibling) {
            const struct profile_cell *part = profile_find_cell(profile, child, metric);
            struct profile_cell *total = part ? profile_cell(profile, node, metric) : NULL;
            if (!total)
                continue;
            total->min = total->max = NAN;
            total->ranks = profile->size;
            total->sum += part->sum;
        }
    }
}

void cali_statistics_finish(const struct cali_import *import, struct profile *profile) {
    uint32_t time = profile_find_metric(profile, METRIC_TIME);
    profile->has_rank_values = false;

    for (uint32_t i = 0; i < import->uncounted.count; i++) {
        const struct uncounted_cell *uncounted = &import->uncounted.items[i];
        struct profile_cell *cell = profile_cell(profile, uncounted->node, uncounted->metric);
        cell->ranks = profile->size;
        if (uncounted->from_average)
            cell->sum *= profile->size;
        /* A time of 0 gives no count, yet says nothing about the rest of the file. */
        profile->entered_unknown |= uncounted->metric == time && cell->sum > 0;
    }

    total_children(profile, time);
}
