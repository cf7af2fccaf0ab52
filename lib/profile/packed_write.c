#include "profile/packed.h"

#include "base/digits.h"

#include <math.h>
#include <string.h>

void packed_row(struct text *text, const char *keyword) {
    if (text->length)
        text_add_char(text, ';');
    text_add(text, keyword);
}

void packed_string(struct text *text, const char *string) {
    text_add(text, string && *string ? " " : " %");
    while (string && *string) {
        size_t length = strcspn(string, " ;%\t\n");
        text_add_bytes(text, string, length);
        string += length;

        if (*string) {
            static const char hex[] = "0123456789abcdef";
            text_add_bytes(text, (char[]){'%', hex[*string >> 4], hex[*string & 15]}, 3);
            string++;
        }
    }
}

void packed_integer(struct text *text, uint64_t value) {
    char field[1 + DIGITS_LIMIT], *end = field + sizeof field, *start = digits_write(end, value);
    *--start = ' ';
    text_add_bytes(text, start, (size_t)(end - start));
}

void packed_digits(struct text *text, profile_number value) {
    if (profile_is_whole(value))
        text_add_u64(text, (uint64_t)value);
    else
        text_printf(text, "%.21Lg", value);
}

static void add_number(struct text *text, profile_number value) {
    if (profile_is_whole(value))
        packed_integer(text, (uint64_t)value);
    else
        text_printf(text, " %.21Lg", value);
}

static void write_rank_values(struct text *text, const struct profile_cell *cell) {
    uint32_t expected_rank = 0;
    packed_row(text, "v");
    packed_integer(text, cell->metric);

    for (uint32_t i = 0; i < cell->ranks; i++) {
        struct rank_value entry = profile_cell_entry(cell, i);
        text_add_char(text, ' ');
        if (entry.rank != expected_rank) {
            text_add_u64(text, entry.rank);
            text_add_char(text, ':');
        }

        packed_digits(text, entry.value);
        expected_rank = entry.rank + 1;
    }
}

static void write_total(struct text *text, const struct profile_cell *cell) {
    packed_row(text, "t");
    packed_integer(text, cell->metric);
    packed_integer(text, cell->ranks);
    add_number(text, cell->sum);
}

static void write_statistics(struct text *text, const struct profile_cell *cell) {
    packed_row(text, "s");
    packed_integer(text, cell->metric);
    packed_integer(text, cell->ranks);
    add_number(text, cell->min);
    packed_integer(text, cell->min_rank);
    add_number(text, cell->max);
    packed_integer(text, cell->max_rank);
    add_number(text, cell->sum);
    add_number(text, cell->deviation);
}

void packed_write_cells(struct text *text, const struct profile *profile, uint32_t node) {
    const struct profile_node *owner = profile_expand(profile, node);

    for (uint32_t i = 0; i < owner->cells.count; i++) {
        const struct profile_cell *cell = &owner->cells.items[i];
        if (profile_cell_entries(cell) == cell->ranks)
            write_rank_values(text, cell);
        else if (isnan(cell->min))
            write_total(text, cell);
        else
            write_statistics(text, cell);
    }
}

void packed_write_column(struct text *text, const struct profile_column *column) {
    packed_row(text, "column");
    packed_string(text, column->name);
    packed_string(text, column->alias);
    packed_string(text, column->unit);
    packed_string(text, column->metric);
    packed_integer(text, column->statistic);
    packed_integer(text, column->type);
    packed_integer(text, column->decimals);
}

void packed_write_global(struct text *text, const struct profile_global *global) {
    packed_row(text, "global");
    packed_string(text, global->name);
    packed_string(text, global->value);
    packed_integer(text, global->type);
}

static void write_ranks(struct text *text, const struct profile *profile, uint64_t first_id) {
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        packed_row(text, "rank");
        packed_integer(text, rank->rank);
        packed_string(text, rank->host);
        packed_integer(text, rank->run_ns);
        if (rank->mpi_ns != PROFILE_UNMEASURED)
            packed_integer(text, rank->mpi_ns);
    }

    for (uint32_t i = 0; i < profile->positions.count; i++) {
        const struct profile_position *position = &profile->positions.items[i];
        packed_row(text, "position");
        packed_integer(text, position->rank);
        packed_integer(text, position->thread);
        packed_integer(text, position->node == PROFILE_ROOT ? 0 : first_id + position->node);
        packed_integer(text, position->node_ns);
        packed_integer(text, position->region_ns);
        packed_string(text, position->state);
    }

    for (uint32_t i = 0; i < profile->pairs.count; i++) {
        const struct profile_pair *pair = &profile->pairs.items[i];
        packed_row(text, "pair");
        packed_integer(text, pair->from);
        packed_integer(text, pair->to);
        packed_integer(text, pair->messages);
        packed_integer(text, pair->bytes);
    }
}

static void write_tables(struct text *text, const struct profile *profile) {
    for (uint32_t node = PROFILE_TABLES;
         (node = profile_walk(profile, PROFILE_TABLES, node)) != PROFILE_NONE;) {
        const struct profile_node *row = &profile->nodes.items[node];
        packed_row(text, "row");
        packed_integer(text, row->depth);
        packed_string(text, row->attribute);
        packed_string(text, row->name);
        packed_write_cells(text, profile, node);
        profile_compact(profile);
    }
}

void packed_write_run(struct text *text, const struct profile *profile, uint64_t first_id) {
    packed_row(text, "run");
    packed_integer(text, PROFILE_FORMAT);
    packed_integer(text, profile->size);
    packed_integer(text, profile->complete);
    packed_integer(text, profile->part);
    packed_integer(text, profile->each_rank);
    packed_integer(text, profile->has_rank_values);
    packed_integer(text, profile->run_id);
    packed_integer(text, profile->started_ns);
    packed_integer(text, profile->ended_ns);
    packed_integer(text, profile->pair_block);
    packed_string(text, profile->output);

    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        packed_row(text, "metric");
        packed_string(text, profile->metrics.items[i].name);
        packed_string(text, profile->metrics.items[i].unit);
    }

    for (uint32_t i = 0; i < profile->columns.count; i++)
        packed_write_column(text, &profile->columns.items[i]);

    for (uint32_t i = 0; i < profile->warnings.count; i++) {
        packed_row(text, "warning");
        packed_integer(text, profile->warnings.items[i].first_rank);
        packed_integer(text, profile->warnings.items[i].ranks);
        packed_string(text, profile->warnings.items[i].text);
    }

    write_ranks(text, profile, first_id);
    packed_write_rank_facts(text, profile);
    packed_write_cells(text, profile, PROFILE_ROOT);
    write_tables(text, profile);
}
