#include "profile/packed.h"

#include "base/digits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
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

/* Most of a profile passes here. Copying a fixed length needs no call. */
void packed_integer(struct text *text, uint64_t value) {
    enum { FIELD_BYTES = 1 + DIGITS_LIMIT + 1 };
    char field[2 * FIELD_BYTES] = "", *end = field + FIELD_BYTES, *start = digits_write(end, value);
    *--start = ' ';

    bool has_room = !text->failed && text->capacity - text->length > FIELD_BYTES;
    if (has_room || text_make_room(text, FIELD_BYTES)) {
        memcpy(text->bytes + text->length, start, FIELD_BYTES);
        text->length += (size_t)(end - start);
    }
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

/* Fewer digits give a double back, and are quicker to find. */
static void add_double(struct text *text, double value) {
    char field[32];
    if (profile_is_whole(value))
        packed_integer(text, (uint64_t)value);
    else
        text_add_bytes(text, field, (size_t)snprintf(field, sizeof field, " %.17g", value));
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
    add_double(text, cell->deviation);
}

static void write_cells(struct text *text, const struct profile *profile, uint32_t node,
                        cell_buffer *buffer) {
    uint32_t count;
    const struct profile_cell *cells = profile_peek(profile, node, buffer, &count);

    for (uint32_t i = 0; i < count; i++) {
        const struct profile_cell *cell = &cells[i];
        if (profile_cell_entries(cell) == cell->ranks)
            write_rank_values(text, cell);
        else if (isnan(cell->min))
            write_total(text, cell);
        else
            write_statistics(text, cell);
    }
}

void packed_write_cells(struct text *text, const struct profile *profile, uint32_t node) {
    cell_buffer buffer = {0};
    write_cells(text, profile, node, &buffer);
    free(buffer.items);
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

/* The last byte stays, so that the next row is known not to be the first. */
static void pass_on_if_long(const struct packed_stream *stream) {
    enum { PIECE_BYTES = 32 * 1024 };
    struct text *text = stream->text;
    if (text->length < PIECE_BYTES)
        return;

    char last = text->bytes[text->length - 1];
    text_truncate(text, text->length - 1);
    stream->pass_on(stream->context, text->bytes);
    text_truncate(text, 0);
    text_add_char(text, last);
}

static void write_ranks(const struct packed_stream *stream, const struct profile *profile,
                        uint64_t first_id) {
    struct text *text = stream->text;
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        packed_row(text, "rank");
        packed_integer(text, rank->rank);
        packed_string(text, rank->host);
        packed_integer(text, rank->run_ns);
        if (rank->mpi_ns != PROFILE_UNMEASURED)
            packed_integer(text, rank->mpi_ns);
        pass_on_if_long(stream);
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
        pass_on_if_long(stream);
    }

    for (uint32_t i = 0; i < profile->pairs.count; i++) {
        const struct profile_pair *pair = &profile->pairs.items[i];
        packed_row(text, "pair");
        packed_integer(text, pair->from);
        packed_integer(text, pair->to);
        packed_integer(text, pair->messages);
        packed_integer(text, pair->bytes);
        pass_on_if_long(stream);
    }
}

static void write_tables(const struct packed_stream *stream, const struct profile *profile) {
    struct text *text = stream->text;
    cell_buffer buffer = {0};
    for (uint32_t node = PROFILE_TABLES;
         (node = profile_walk(profile, PROFILE_TABLES, node)) != PROFILE_NONE;) {
        const struct profile_node *row = &profile->nodes.items[node];
        packed_row(text, "row");
        packed_integer(text, row->depth);
        packed_string(text, row->attribute);
        packed_string(text, row->name);
        write_cells(text, profile, node, &buffer);
        profile_compact(profile);
        pass_on_if_long(stream);
    }
    free(buffer.items);
}

void packed_write_run(const struct packed_stream *stream, const struct profile *profile,
                      uint64_t first_id) {
    struct text *text = stream->text;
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

    write_ranks(stream, profile, first_id);
    packed_write_rank_facts(text, profile);
    packed_write_cells(text, profile, PROFILE_ROOT);
    write_tables(stream, profile);
}
