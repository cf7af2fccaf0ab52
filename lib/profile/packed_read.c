#include "profile/packed.h"

#include "base/digits.h"
#include "profile/cell.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMN_LIMIT = 4096, DECIMALS_LIMIT = 18 };

#define TOTAL_LIMIT (PROFILE_VALUE_LIMIT * 1e30) /* Over any number of ranks and nodes. */

const char *packed_next_row(struct packed_reader *reader) {
    char *keyword = reader->rows, *end = keyword;
    reader->fields = NULL;
    if (!keyword)
        return NULL;
    if ((reader->rows = strchr(keyword, ';')))
        *reader->rows++ = '\0';

    while ((*end >= 'a' && *end <= 'z') || *end == '_')
        end++;

    /* Unknown keywords are skipped, so one that ran into its fields must not pass for such. */
    reader->damaged |= *end && *end != ' ';
    if (*end == ' ') {
        *end = '\0';
        reader->fields = end + 1;
    }

    return keyword;
}

/* Not strsep, which is slow to start. */
static char *next_field(struct packed_reader *reader) {
    char *field = reader->fields;
    reader->damaged |= !field;
    if (field && (reader->fields = strchr(field, ' ')))
        *reader->fields++ = '\0';
    return field;
}

const char *packed_read_string(struct packed_reader *reader) {
    char *field = next_field(reader);
    if (!field || strcmp(field, "%") == 0)
        return "";

    char *to = strchrnul(field, '%');
    for (const char *from = to; *from; from++) {
        if (from[0] == '%' && isxdigit((unsigned char)from[1]) &&
            isxdigit((unsigned char)from[2])) {
            *to++ = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        } else {
            *to++ = *from;
        }
    }

    *to = '\0';
    return field;
}

/* Moves past the next field if it is digits alone, as nearly all are. */
static inline bool take_whole(struct packed_reader *reader, uint64_t *value) {
    char *field = reader->fields;
    size_t length = field ? digits_read(field, value) : 0;
    if (!length || (field[length] && field[length] != ' '))
        return false;
    reader->fields = field[length] ? field + length + 1 : NULL;
    return true;
}

uint64_t packed_read_integer(struct packed_reader *reader, uint64_t largest) {
    uint64_t value;
    if (take_whole(reader, &value) && value <= largest)
        return value;
    reader->damaged = true;
    return 0;
}

static uint32_t read_u32(struct packed_reader *reader, uint32_t largest) {
    return (uint32_t)packed_read_integer(reader, largest);
}

static uint64_t read_u64(struct packed_reader *reader) {
    return packed_read_integer(reader, UINT64_MAX);
}

static profile_number read_number(struct packed_reader *reader, double largest) {
    uint64_t whole;
    if (take_whole(reader, &whole))
        return whole;

    char *field = next_field(reader), *end;
    profile_number value = field ? digits_read_real(field, &end) : 0;
    if (field && end != field && !*end && fabsl(value) <= largest)
        return value;

    reader->damaged = true;
    return 0;
}

static uint32_t read_new_metric(struct profile *profile, uint32_t node,
                                struct packed_reader *reader) {
    uint32_t metric = read_u32(reader, PROFILE_METRIC_LIMIT);
    reader->damaged |= metric >= profile->metrics.count || profile_find_cell(profile, node, metric);
    return reader->damaged ? PROFILE_NONE : metric;
}

/* The rank of the next value, which is `expected` unless RANK: comes first. */
static uint32_t read_next_rank(struct packed_reader *reader, uint32_t expected, uint32_t size) {
    uint64_t rank;
    size_t length = digits_read(reader->fields, &rank);
    if (length && reader->fields[length] == ':')
        reader->fields += length + 1;
    else
        rank = expected;

    reader->damaged |= rank < expected || rank >= size;
    return (uint32_t)rank;
}

static void read_rank_values(struct profile *profile, uint32_t node, struct packed_reader *reader) {
    uint32_t metric = read_new_metric(profile, node, reader);
    uint64_t wholes[1024];
    for (uint32_t rank = 0; reader->fields && !reader->damaged;) {
        uint32_t count = 0;
        rank = read_next_rank(reader, rank, profile->size);

        while (count < COUNT_OF(wholes) && rank + count < profile->size &&
               take_whole(reader, &wholes[count]))
            count++;

        if (count)
            cell_add_run(profile, node, metric, rank, wholes, count);
        else
            profile_add_value(profile, node, metric, rank,
                              read_number(reader, PROFILE_VALUE_LIMIT));

        rank += count ? count : 1;
    }
}

static void read_statistics(struct profile *profile, uint32_t node, struct packed_reader *reader) {
    struct profile_cell *cell = profile_cell(profile, node, read_new_metric(profile, node, reader));
    if (!cell)
        return;

    cell->ranks = read_u32(reader, profile->size);
    cell->min = read_number(reader, PROFILE_VALUE_LIMIT);
    cell->min_rank = read_u32(reader, profile->size - 1);
    cell->max = read_number(reader, PROFILE_VALUE_LIMIT);
    cell->max_rank = read_u32(reader, profile->size - 1);
    cell->sum = read_number(reader, 2 * PROFILE_VALUE_LIMIT * cell->ranks);
    cell->deviation =
        (double)read_number(reader, 2 * PROFILE_VALUE_LIMIT * PROFILE_VALUE_LIMIT * cell->ranks);
    reader->damaged |=
        profile->has_rank_values || !cell->ranks || cell->min > cell->max || cell->deviation < 0;
}

static void read_total(struct profile *profile, uint32_t node, struct packed_reader *reader) {
    struct profile_cell *cell = profile_cell(profile, node, read_new_metric(profile, node, reader));
    if (!cell)
        return;

    cell->ranks = read_u32(reader, profile->size);
    cell->min = cell->max = cell->deviation = NAN;
    cell->sum = read_number(reader, TOTAL_LIMIT);
    reader->damaged |= profile->has_rank_values || !cell->ranks;
}

static void read_run(struct profile *profile, struct packed_reader *reader) {
    reader->damaged |= profile->metrics.count || profile->ranks.count || profile->pairs.count ||
                       profile->positions.count ||
                       profile->rank_facts.count; /* They were checked against another size. */
    read_u32(reader, PROFILE_FORMAT);
    profile->size = read_u32(reader, PROFILE_RANK_LIMIT);
    profile->complete = read_u32(reader, 1);
    profile->part = read_u32(reader, 1);
    profile->each_rank = read_u32(reader, 1);
    profile->has_rank_values = read_u32(reader, 1);
    profile->run_id = read_u64(reader);
    profile->started_ns = read_u64(reader);
    profile->ended_ns = read_u64(reader);
    profile->pair_block = read_u32(reader, PROFILE_RANK_LIMIT);
    profile->output = profile_string(profile, packed_read_string(reader));
    reader->damaged |= !profile->size || __builtin_popcount(profile->pair_block) != 1 ||
                       (profile->each_rank && !profile->has_rank_values);
}

static void read_metric(struct profile *profile, struct packed_reader *reader) {
    const char *name = packed_read_string(reader);
    uint32_t expected = profile->metrics.count;
    reader->damaged |= profile_metric(profile, name, packed_read_string(reader)) != expected ||
                       expected >= PROFILE_METRIC_LIMIT;
}

static void read_column(struct profile *profile, struct packed_reader *reader) {
    struct profile_column column;
    column.name = packed_read_string(reader);
    column.alias = packed_read_string(reader);
    column.unit = packed_read_string(reader);
    column.metric = packed_read_string(reader);
    column.statistic = read_u32(reader, PROFILE_EACH_RANK);
    column.type = read_u32(reader, PROFILE_DOUBLE);
    column.decimals = read_u32(reader, DECIMALS_LIMIT);
    reader->damaged |= profile->columns.count >= COLUMN_LIMIT;

    if (!reader->damaged)
        profile_add_column(profile, &column);
}

static void read_global(struct profile *profile, struct packed_reader *reader) {
    struct profile_global global = {0};
    global.name = packed_read_string(reader);
    global.value = packed_read_string(reader);
    global.type = read_u32(reader, PROFILE_BOOL);
    profile_set_global(profile, &global);
}

static void read_warning(struct profile *profile, struct packed_reader *reader) {
    struct profile_warning warning;
    warning.first_rank = read_u32(reader, PROFILE_RANK_LIMIT);
    warning.ranks = read_u32(reader, PROFILE_RANK_LIMIT);
    warning.text = packed_read_string(reader);
    profile_add_warning(profile, &warning);
}

static void read_rank(struct profile *profile, struct packed_reader *reader) {
    struct profile_rank rank;
    uint32_t count = profile->ranks.count;
    rank.rank = read_u32(reader, profile->size - 1);
    rank.host = packed_read_string(reader);
    rank.run_ns = read_u64(reader);
    rank.mpi_ns = reader->fields ? read_u64(reader) : PROFILE_UNMEASURED;
    reader->damaged |= count && rank.rank <= profile->ranks.items[count - 1].rank;
    profile_add_rank(profile, &rank);
}

static void read_position(struct profile *profile, struct packed_reader *reader) {
    struct profile_position position;
    position.rank = read_u32(reader, profile->size - 1);
    position.thread = read_u32(reader, UINT32_MAX);
    position.node = read_u32(reader, UINT32_MAX - 1);
    position.node_ns = read_u64(reader);
    position.region_ns = read_u64(reader);
    position.state = packed_read_string(reader);
    profile_add_position(profile, &position);
}

static void read_pair(struct profile *profile, struct packed_reader *reader) {
    struct profile_pair pair;
    pair.from = read_u32(reader, profile->size - 1);
    pair.to = read_u32(reader, profile->size - 1);
    pair.messages = read_u64(reader);
    pair.bytes = read_u64(reader);
    profile_add_pair(profile, &pair);
}

void packed_read_fact(struct profile *profile, const char *keyword, struct packed_reader *reader) {
    static const struct {
        const char *keyword;
        void (*read)(struct profile *, struct packed_reader *);
    } facts[] = {
        {"pair", read_pair},     {"rank", read_rank},         {"run", read_run},
        {"metric", read_metric}, {"column", read_column},     {"warning", read_warning},
        {"global", read_global}, {"position", read_position}, {"fact", packed_read_rank_facts}};

    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (strcmp(keyword, facts[i].keyword) == 0) {
            facts[i].read(profile, reader);
            return;
        }
    }
}

/* Rows come parents first, each with its depth. */
static uint32_t read_table_row(struct profile *profile, uint32_t previous,
                               struct packed_reader *reader) {
    uint32_t depth = read_u32(reader, profile->nodes.items[previous].depth + 1);
    const char *attribute = packed_read_string(reader), *name = packed_read_string(reader);
    reader->damaged |= depth == 0;
    while (!reader->damaged && profile->nodes.items[previous].depth >= depth)
        previous = profile->nodes.items[previous].parent;
    return profile_node(profile, previous, attribute, name);
}

/* The cells of the row before are then complete. */
static void pass_table_row(struct profile *profile, struct merger *merger,
                           struct packed_reader *reader) {
    uint32_t depth = read_u32(reader, merger->open_rows.count + 1);
    const char *attribute = packed_read_string(reader), *name = packed_read_string(reader);
    reader->damaged |= depth == 0;

    merger_fill_row(merger, profile);
    if (!reader->damaged)
        merger_open_row(merger, depth, attribute, name);
}

/* Growing a node's cells one at a time would be much of the work of a merge. */
static void reserve_cells(struct profile *profile, uint32_t node, const char *rows) {
    size_t count = 0;
    for (; rows && rows[0] && rows[1] == ' ' && count < PROFILE_METRIC_LIMIT; count++) {
        rows = strchr(rows, ';');
        rows = rows ? rows + 1 : NULL;
    }

    if (node != PROFILE_NONE)
        cells_reserve(profile, node, count);
}

bool packed_read(struct profile *profile, uint32_t node, char *rows, struct merger *merger) {
    struct packed_reader reader = {.rows = rows};
    uint32_t table_row = PROFILE_TABLES;
    reserve_cells(profile, node, rows);

    for (const char *keyword;
         !reader.damaged && !profile->failed && (keyword = packed_next_row(&reader));) {
        int letter = keyword[0] && !keyword[1] ? keyword[0] : 0;
        if (letter == 'v') {
            read_rank_values(profile, node, &reader);
        } else if (letter == 's') {
            read_statistics(profile, node, &reader);
        } else if (letter == 't') {
            read_total(profile, node, &reader);
        } else if (merger->into && strcmp(keyword, "row") == 0) {
            pass_table_row(profile, merger, &reader);
            node = PROFILE_TABLES;
        } else if (strcmp(keyword, "row") == 0) {
            profile_compact(profile);
            node = table_row = read_table_row(profile, table_row, &reader);
            reserve_cells(profile, node, reader.rows);
        } else {
            packed_read_fact(profile, keyword, &reader);
        }
    }

    if (merger->into && node == PROFILE_TABLES && !reader.damaged)
        merger_fill_row(merger, profile);
    return !reader.damaged;
}
