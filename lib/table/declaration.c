#include "table/declaration.h"

#include "profile/packed.h"

#include <math.h>
#include <string.h>

static bool is_set(const char *string) { return string && *string; }

static const char *or_else(const char *string, const char *fallback) {
    return is_set(string) ? string : fallback;
}

static const char *key_of(const struct ranktap_table_column *column) {
    return or_else(column->key, column->metric);
}

const struct ranktap_table_column *declaration_find_column(const struct ranktap_table *table,
                                                           const char *key) {
    for (const struct ranktap_table_column *column = table->columns; column->metric; column++) {
        if (strcmp(key_of(column), key) == 0)
            return column;
    }

    return NULL;
}

static bool check_length(const char *string, struct error *error) {
    if (string && strlen(string) > RANKTAP_TABLE_TEXT_BYTES)
        return error_set(error, "'%.20s...' is longer than %d bytes", string,
                         RANKTAP_TABLE_TEXT_BYTES);
    return true;
}

static bool check_column(const struct ranktap_table *table,
                         const struct ranktap_table_column *column, struct error *error) {
    if (column - table->columns == RANKTAP_TABLE_COLUMNS)
        return error_set(error, "it has more than %d columns", RANKTAP_TABLE_COLUMNS);
    if (!*column->metric)
        return error_set(error, "a column names no metric");
    if (declaration_find_column(table, key_of(column)) != column)
        return error_set(error, "two columns have the key '%.200s'", key_of(column));
    if ((unsigned)column->across > RANKTAP_ACROSS_MAX)
        return error_set(error, "column '%.200s' has an unknown `across`", key_of(column));

    return check_length(column->metric, error) && check_length(column->key, error) &&
           check_length(column->heading, error);
}

static bool check_tested_column(const struct ranktap_table *table, const char *key,
                                struct error *error) {
    if (is_set(key) && !declaration_find_column(table, key))
        return error_set(error, "a finding tests '%.200s', which is the key of no column", key);
    return true;
}

static bool is_share(double value) { return isfinite(value) && value >= 0 && value <= 1; }

static bool check_finding(const struct ranktap_table *table,
                          const struct ranktap_table_finding *finding, struct error *error) {
    if (finding - table->findings == RANKTAP_TABLE_FINDINGS)
        return error_set(error, "it has more than %d findings", RANKTAP_TABLE_FINDINGS);
    if (!*finding->kind || !is_set(finding->title) || !is_set(finding->advice))
        return error_set(error, "a finding lacks its kind, its title or its advice");
    if (!is_set(finding->column) && !is_set(finding->time_column))
        return error_set(error, "finding '%.200s' tests no column", finding->kind);
    if (!isfinite(finding->above))
        return error_set(error, "finding '%.200s' has no finite limit", finding->kind);
    if (!is_share(finding->above_share) || !is_share(finding->saves))
        return error_set(error, "finding '%.200s' has a share outside 0 to 1", finding->kind);

    return check_tested_column(table, finding->column, error) &&
           check_tested_column(table, finding->time_column, error) &&
           check_length(finding->kind, error) && check_length(finding->title, error) &&
           check_length(finding->advice, error);
}

bool declaration_check(const struct ranktap_table *table, struct error *error) {
    if (!is_set(table->name) || strlen(table->name) > RANKTAP_TABLE_NAME_BYTES)
        return error_set(error, "its name must have 1 to %d bytes", RANKTAP_TABLE_NAME_BYTES);
    if (strcmp(table->name, TABLE_FUNCTIONS) == 0 || strcmp(table->name, TABLE_THREADS) == 0)
        return error_set(error, "ranktap has a table of that name itself");
    if (!table->columns || !table->columns[0].metric)
        return error_set(error, "it has no columns");

    for (const struct ranktap_table_column *column = table->columns; column->metric; column++) {
        if (!check_column(table, column, error))
            return false;
    }

    for (size_t i = 0; table->findings && table->findings[i].kind; i++) {
        if (!check_finding(table, &table->findings[i], error))
            return false;
    }

    return check_length(table->title, error) && check_length(table->row_heading, error);
}

/* A double is stored as its bits, which no locale of the program can change. */
static void write_double(struct text *text, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    packed_integer(text, bits);
}

static double read_double(struct packed_reader *reader) {
    uint64_t bits = packed_read_integer(reader, UINT64_MAX);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void write_finding(struct text *text, const struct ranktap_table_finding *finding) {
    packed_row(text, "finding");
    packed_string(text, finding->kind);
    packed_string(text, finding->title);
    packed_string(text, finding->advice);
    packed_string(text, finding->column);
    write_double(text, finding->above);
    packed_string(text, finding->time_column);
    write_double(text, finding->above_share);
    write_double(text, finding->saves);
}

void declaration_write(struct text *text, const struct ranktap_table *table) {
    packed_row(text, "table");
    packed_string(text, table->title);
    packed_string(text, table->row_heading);

    for (const struct ranktap_table_column *column = table->columns; column->metric; column++) {
        packed_row(text, "column");
        packed_string(text, column->metric);
        packed_string(text, column->key);
        packed_string(text, column->heading);
        packed_integer(text, column->across);
        packed_integer(text, column->drop_order);
    }

    for (size_t i = 0; table->findings && table->findings[i].kind; i++)
        write_finding(text, &table->findings[i]);
}

static void read_column(struct packed_reader *reader, struct ranktap_table_column *column) {
    column->metric = packed_read_string(reader);
    column->key = or_else(packed_read_string(reader), column->metric);
    column->heading = or_else(packed_read_string(reader), column->key);
    column->across = (enum ranktap_across)packed_read_integer(reader, RANKTAP_ACROSS_MAX);
    column->drop_order = (unsigned)packed_read_integer(reader, UINT32_MAX);
}

static void read_finding(struct packed_reader *reader, struct ranktap_table_finding *finding) {
    finding->kind = packed_read_string(reader);
    finding->title = packed_read_string(reader);
    finding->advice = packed_read_string(reader);
    finding->column = or_else(packed_read_string(reader), NULL);
    finding->above = read_double(reader);
    finding->time_column = or_else(packed_read_string(reader), NULL);
    finding->above_share = read_double(reader);
    finding->saves = read_double(reader);
}

bool declaration_read(struct ranktap_table *table, const char *name, const char *value,
                      struct arena *memory) {
    struct packed_reader reader = {.rows = arena_copy(memory, value)};
    struct ranktap_table_column *columns =
        arena_allocate(memory, (RANKTAP_TABLE_COLUMNS + 1) * sizeof *columns);
    struct ranktap_table_finding *findings =
        arena_allocate(memory, (RANKTAP_TABLE_FINDINGS + 1) * sizeof *findings);
    if (!reader.rows || !columns || !findings)
        return false;

    *table = (struct ranktap_table){name, name, name, columns, findings};
    size_t column_count = 0, finding_count = 0;
    for (const char *keyword; (keyword = packed_next_row(&reader));) {
        if (strcmp(keyword, "table") == 0) {
            table->title = or_else(packed_read_string(&reader), name);
            table->row_heading = or_else(packed_read_string(&reader), table->title);
        } else if (strcmp(keyword, "column") == 0 && column_count < RANKTAP_TABLE_COLUMNS) {
            read_column(&reader, &columns[column_count++]);
        } else if (strcmp(keyword, "finding") == 0 && finding_count < RANKTAP_TABLE_FINDINGS) {
            read_finding(&reader, &findings[finding_count++]);
        }
    }

    struct error ignored;
    return !reader.damaged && declaration_check(table, &ignored);
}
