/* ranktap's own data as text: rows split by ';', each a keyword and fields split by spaces.
 * Profiles hide it in a .cali attribute, and journals keep their notes in it. */
#pragma once

#include "profile/merge.h"
#include "profile/profile.h"

#define PACKED_ATTRIBUTE "ranktap.data"

void packed_row(struct text *text, const char *keyword);
void packed_string(struct text *text, const char *string);
void packed_integer(struct text *text, uint64_t value);
/* Digits alone, with no separator; exact, so that reading gives the same number. */
void packed_digits(struct text *text, profile_number value);

void packed_write_column(struct text *text, const struct profile_column *column);
void packed_write_global(struct text *text, const struct profile_global *global);
void packed_write_cells(struct text *text, const struct profile *profile, uint32_t node);
/* A row for each name and value, which lists the ranks that have it. */
void packed_write_rank_facts(struct text *text, const struct profile *profile);

/* Text that is passed on in pieces, since a large job's would take much memory. */
struct packed_stream {
    struct text *text;
    void (*pass_on)(void *context, const char *piece);
    void *context;
};

/* All but the call tree and the globals. `first_id` + N is the file's id for node N. The last piece
 * stays in the text. */
void packed_write_run(const struct packed_stream *stream, const struct profile *profile,
                      uint64_t first_id);

/* Reads in place. A missing or malformed field sets `damaged` and reads as "" or 0. */
struct packed_reader {
    char *rows, *fields;
    bool damaged;
};

/* Moves to the next row and returns its keyword, or NULL at the end. */
const char *packed_next_row(struct packed_reader *reader);
const char *packed_read_string(struct packed_reader *reader);
uint64_t packed_read_integer(struct packed_reader *reader, uint64_t largest);

void packed_read_rank_facts(struct profile *profile, struct packed_reader *reader);

/* Adds the rows to a profile; cells go to `node`. Skips keywords that it does not know.
 * Positions keep the file's node ids, for the caller to translate. The rows of tables go straight
 * to the merger, if that has a profile to merge into. */
bool packed_read(struct profile *profile, uint32_t node, char *rows,
                 struct merger *merger) MUST_CHECK;
/* The same for the reader's current row, which must not hold cells. */
void packed_read_fact(struct profile *profile, const char *keyword, struct packed_reader *reader);
