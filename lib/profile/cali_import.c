#include "profile/cali_import.h"

#include "base/mode_names.h"

#include "base/digits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_LIMIT = 20000000 }; /* Ranks x nodes of a file with a record per rank. */

enum role { IS_MIN, IS_MAX, IS_SUM, IS_AVG, IS_RANKS, STATISTICS, IS_SINGLE, IS_RANK };
_Static_assert((int)STATISTICS == CALI_IMPORT_STATISTICS, "a layout has a place for each");
enum single { SINGLE_SELF, SINGLE_INCLUSIVE, SINGLE_CALLS, SINGLE_GPU, SINGLES };

/* spot's columns are a statistic across ranks, '#', and one of these. */
static const char *const statistic_names[STATISTICS] = {"min", "max", "sum", "avg", "avg.count"};
static const struct source {
    const char *name, *metric, *unit;
    int decimals; /* Values are multiplied by 10 to this power. */
} sources[CALI_IMPORT_SOURCES] = {
    {"inclusive#sum#time.duration", METRIC_TIME, "ns", 9},
    {"scale#sum#time.duration.ns", METRIC_SELF, "ns", 9},
    {"sum#rc.count", METRIC_CALLS, "count", 0},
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

/* Other configs write one rank's values. */
static const struct {
    const char *name;
    enum single what;
    double scale;
} singles[] = {
    {"sum#sum#time.duration", SINGLE_SELF, 1e9},
    {"sum#time.duration", SINGLE_SELF, 1e9},
    {"sum#sum#time.duration.ns", SINGLE_SELF, 1},
    {"sum#time.duration.ns", SINGLE_SELF, 1},
    {"time.duration.ns", SINGLE_SELF, 1},
    {"inclusive#scale#sum#cupti.host.duration", SINGLE_INCLUSIVE, 1e9},
    {"sum#rc.count", SINGLE_CALLS, 1},
    {"sum#scale#cupti.activity.duration", SINGLE_GPU, 1e9},
    {"scale#cupti.activity.duration", SINGLE_GPU, 1e9},
};

struct imported_value {
    uint32_t rank, node;
    double values[SINGLES]; /* NaN: absent. */
};

/* cali_node.meaning: a role and a table row, looked up once for each attribute. */
enum { IGNORED = 1, ROLES = 8 };

static uint32_t meaning(enum role role, size_t row) { return (uint32_t)(row + 1) * ROLES + role; }

static uint32_t find_meaning(const char *name) {
    if (strcmp(name, CALI_RANK_ATTRIBUTE) == 0)
        return meaning(IS_RANK, 0);
    for (size_t row = 0; row < COUNT_OF(singles); row++) {
        if (strcmp(name, singles[row].name) == 0)
            return meaning(IS_SINGLE, row);
    }
    size_t length = strcspn(name, "#");
    for (enum role role = 0; name[length] && role < STATISTICS; role++) {
        if (strncmp(name, statistic_names[role], length) != 0 || statistic_names[role][length])
            continue;
        for (size_t row = 0; row < COUNT_OF(sources); row++) {
            if (strcmp(name + length + 1, sources[row].name) == 0)
                return meaning(role, row);
        }
    }
    return IGNORED;
}

static bool read_value(const char *word, double largest, profile_number *value,
                       struct error *error) {
    char *end;
    *value = digits_read_real(word, &end);
    return (end != word && (!*end || !end[strspn(end, " \t")]) && *value >= 0 &&
            *value <= largest) ||
           error_set(error, "'%.40s' is not a possible value", word);
}

/* One of the record's statistics as it is written, or NULL. Only those that are needed are read. */
static const char *word_of(const struct cali_import *import, const struct cali_parser *parser,
                           uint32_t row, enum role role) {
    uint32_t entry_plus_one = import->layout.entry_plus_one[row][role];
    return entry_plus_one ? parser->entries.items[entry_plus_one - 1].value : NULL;
}

/* A whole number, or NaN for a NULL word. Integers where they serve, as long doubles are slow. */
HOT_INLINE bool read_scaled(const char *word, int decimals, uint32_t times, profile_number *value,
                            struct error *error) {
    struct decimal number;
    uint64_t whole;
    if (word && times == 1 && decimal_read(word, &number) &&
        decimal_round((struct decimal){number.digits, number.exponent + decimals}, &whole) &&
        whole <= INT64_MAX) {
        *value = (int64_t)whole;
        return true;
    }
    profile_number given = NAN;
    if (word && !read_value(word, 1e19, &given, error))
        return false;
    *value = roundl(given * times * pow(10, decimals));
    return true;
}

static bool store_source(struct cali_import *import, struct profile *profile, uint32_t node,
                         uint32_t row, const char *const *words, uint32_t ranks,
                         struct error *error) {
    const struct source *source = &sources[row];
    /* Reports need a time's sum; the extremes of single visits come without one. */
    if (!words[IS_SUM] && !words[IS_AVG] &&
        (!strstr(source->metric, ".m") || (!words[IS_MIN] && !words[IS_MAX])))
        return true;
    if (!import->metric_plus_one[row])
        import->metric_plus_one[row] = profile_metric(profile, source->metric, source->unit) + 1;
    struct profile_cell *cell = profile_cell(profile, node, import->metric_plus_one[row] - 1);
    if (!cell)
        return true;
    profile_number sum;
    if (!read_scaled(words[IS_MIN], source->decimals, 1, &cell->min, error) ||
        !read_scaled(words[IS_MAX], source->decimals, 1, &cell->max, error) ||
        !read_scaled(words[words[IS_SUM] ? IS_SUM : IS_AVG], source->decimals,
                     words[IS_SUM] ? 1 : ranks, &sum, error))
        return false;
    /* Regions of different kinds may share a path: sums add up, and extremes are unknown. */
    if (cell->ranks) {
        cell->min = cell->max = NAN;
        sum += cell->sum;
    }
    cell->sum = sum;
    if (ranks > cell->ranks)
        cell->ranks = ranks;
    if (ranks > import->ranks_seen)
        import->ranks_seen = ranks;
    import->has_time |= row == 0;
    return true;
}

static bool store_statistics(struct cali_import *import, const struct cali_parser *parser,
                             struct profile *profile, uint32_t node, struct error *error) {
    const char *count = word_of(import, parser, 0, IS_RANKS);
    uint64_t entered = 1;
    if (count && (count[digits_read(count, &entered)] || !*count || entered > PROFILE_RANK_LIMIT)) {
        profile_number value;
        if (!read_value(count, PROFILE_RANK_LIMIT, &value, error))
            return false;
        entered = (uint64_t)value;
    }
    uint32_t ranks = entered ? (uint32_t)entered : 1;
    for (uint32_t row = 0; import->layout.rows >> row; row++) {
        if (!(import->layout.rows >> row & 1))
            continue;
        const char *words[IS_RANKS];
        for (enum role role = 0; role < IS_RANKS; role++)
            words[role] = word_of(import, parser, row, role);
        if (!store_source(import, profile, node, row, words, ranks, error))
            return false;
    }
    return true;
}

static void find_layout(struct cali_layout *layout, struct cali_parser *parser) {
    *layout = (struct cali_layout){.number = parser->layout};
    for (uint32_t i = 0; i < parser->entries.count; i++) {
        struct cali_node *attribute = &parser->nodes.items[parser->entries.items[i].attribute];
        if (!attribute->meaning)
            attribute->meaning = find_meaning(attribute->data);
        if (attribute->meaning == IGNORED)
            continue;
        uint32_t role = attribute->meaning % ROLES, row = attribute->meaning / ROLES - 1;
        if (role < STATISTICS) {
            layout->rows |= 1u << row;
            layout->entry_plus_one[row][role] = i + 1;
        } else {
            layout->has_singles = true;
        }
    }
}

static bool read_rank(struct cali_import *import, const char *word, uint32_t *rank,
                      struct error *error) {
    profile_number value;
    if (!read_value(word, PROFILE_RANK_LIMIT - 1, &value, error))
        return false;
    *rank = (uint32_t)value;
    import->has_ranks = true;
    if (*rank >= import->ranks_seen)
        import->ranks_seen = *rank + 1;
    return true;
}

bool cali_import_record(struct cali_import *import, struct cali_parser *parser,
                        struct profile *profile, uint32_t node, struct error *error) {
    profile_number value;
    struct imported_value single = {.node = node, .values = {NAN, NAN, NAN, NAN}};
    if (import->layout.number != parser->layout)
        find_layout(&import->layout, parser);
    for (uint32_t i = 0; i < parser->references.count; i++) {
        uint32_t rank = parser->nodes.items[parser->references.items[i]].rank;
        if (rank != PROFILE_NONE &&
            !read_rank(import, parser->nodes.items[rank].data, &single.rank, error))
            return false;
    }
    for (uint32_t i = 0; import->layout.has_singles && i < parser->entries.count; i++) {
        const struct cali_entry *entry = &parser->entries.items[i];
        uint32_t known = parser->nodes.items[entry->attribute].meaning, role = known % ROLES,
                 row = known / ROLES - 1;
        if (role == IS_RANK) {
            if (!read_rank(import, entry->value, &single.rank, error))
                return false;
        } else if (role == IS_SINGLE) {
            if (!read_value(entry->value, 1e19, &value, error))
                return false;
            single.values[singles[row].what] = round((double)value * singles[row].scale);
        }
    }
    if (!store_statistics(import, parser, profile, node, error))
        return false;
    if (isnan(single.values[SINGLE_SELF]) && isnan(single.values[SINGLE_INCLUSIVE]) &&
        isnan(single.values[SINGLE_GPU]))
        return true;
    struct imported_value *slot = ARRAY_ADD(import->values);
    if (slot)
        *slot = single;
    return slot || error_set(error, "out of memory");
}

/* One rank's totals for a node. */
struct tally {
    double given[SINGLES], children, children_gpu;
    bool touched, has_calls;
};

static int compare_values(const void *left, const void *right) {
    const struct imported_value *a = left, *b = right;
    return COMPARE(a->rank, b->rank);
}

static int compare_children_first(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)right, *(const uint32_t *)left);
}

static void store_rank(struct profile *profile, uint32_t rank, struct tally *tallies,
                       uint32_t *touched, uint32_t count) {
    uint32_t time = profile_metric(profile, METRIC_TIME, "ns"),
             self = profile_metric(profile, METRIC_SELF, "ns");
    array_sort(touched, count, sizeof *touched, compare_children_first);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = touched[i];
        struct tally *tally = &tallies[node];
        double given = tally->given[SINGLE_INCLUSIVE];
        double inclusive = node == PROFILE_ROOT || given == 0
                               ? given + tally->given[SINGLE_SELF] + tally->children
                               : given;
        profile_add_value(profile, node, time, rank, inclusive);
        profile_add_value(profile, node, self, rank, fmax(0, inclusive - tally->children));
        if (tally->has_calls)
            profile_add_value(profile, node, profile_metric(profile, METRIC_CALLS, "count"), rank,
                              tally->given[SINGLE_CALLS]);
        double gpu = tally->given[SINGLE_GPU] + tally->children_gpu;
        if (gpu > 0) {
            profile_add_value(profile, node, profile_metric(profile, GPU_TIME, "ns"), rank, gpu);
            profile_add_value(profile, node, profile_metric(profile, GPU_TIME ".self", "ns"), rank,
                              tally->given[SINGLE_GPU]);
        }
        if (node != PROFILE_ROOT) {
            tallies[profile->nodes.items[node].parent].children += inclusive;
            tallies[profile->nodes.items[node].parent].children_gpu += gpu;
        }
        *tally = (struct tally){0};
    }
}

static bool store_singles(struct cali_import *import, struct profile *profile,
                          struct error *error) {
    struct tally *tallies = calloc(profile->nodes.count, sizeof *tallies);
    uint32_t *touched = calloc(profile->nodes.count, sizeof *touched), count = 0;
    uint64_t stored = 0;
    profile->failed |= !tallies || !touched;
    profile->each_rank = true;
    ARRAY_SORT(import->values, compare_values);
    for (uint32_t i = 0; tallies && touched && stored <= VALUE_LIMIT && i < import->values.count;
         i++) {
        const struct imported_value *value = &import->values.items[i];
        for (int what = 0; what < SINGLES; what++)
            tallies[value->node].given[what] +=
                isnan(value->values[what]) ? 0 : value->values[what];
        tallies[value->node].has_calls |= !isnan(value->values[SINGLE_CALLS]);
        for (uint32_t node = value->node; node != PROFILE_NONE && !tallies[node].touched;
             node = profile->nodes.items[node].parent) {
            tallies[node].touched = true;
            touched[count++] = node;
        }
        if (i + 1 == import->values.count || value[1].rank != value->rank) {
            store_rank(profile, value->rank, tallies, touched, count);
            stored += count;
            count = 0;
        }
    }
    free(tallies);
    free(touched);
    return stored <= VALUE_LIMIT ||
           error_set(error, "ranks x regions is past the limit of %d", VALUE_LIMIT);
}

/* The root's record holds only the time outside regions, and other records may be missing. */
static void total_children(struct profile *profile) {
    uint32_t time = profile_find_metric(profile, METRIC_TIME);
    for (uint32_t node = profile->nodes.count; node-- > 0;) {
        if (node == PROFILE_TABLES ||
            (node != PROFILE_ROOT && profile_find_cell(profile, node, time)))
            continue;
        struct profile_cell *cell = profile_cell(profile, node, time);
        if (!cell)
            return;
        cell->min = cell->max = NAN;
        cell->ranks = profile->size;
        for (uint32_t child = profile->nodes.items[node].first_child; child != PROFILE_NONE;
             child = profile->nodes.items[child].next_sibling)
            cell->sum += profile_find_cell(profile, child, time)->sum;
    }
}

static uint32_t stated_size(const struct profile *profile) {
    const struct profile_global *size = profile_find_global(profile, "mpi.world.size");
    if (!size)
        size = profile_find_global(profile, "jobsize");
    unsigned long ranks = size ? strtoul(size->value, NULL, 10) : 0;
    return ranks <= PROFILE_RANK_LIMIT ? (uint32_t)ranks : 0;
}

bool cali_import_finish(struct cali_import *import, struct profile *profile, struct error *error) {
    uint32_t stated = stated_size(profile);
    profile->native = false;
    /* Values with no rank are one process's, whatever job it was part of. */
    if (!import->has_time && !import->has_ranks)
        stated = 0;
    profile->size = stated > import->ranks_seen ? stated : import->ranks_seen;
    profile->size += !profile->size;
    if (import->has_time) {
        profile->has_samples = false;
        total_children(profile);
        return true;
    }
    if (!import->values.count)
        return error_set(error, "it holds no times that ranktap knows");
    if (profile->metrics.count)
        return error_set(error, "it mixes values of single ranks with statistics across ranks");
    return store_singles(import, profile, error);
}

void cali_import_free(struct cali_import *import) { free(import->values.items); }
