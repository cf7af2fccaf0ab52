/* Streams JSON, so that no document is held in memory. Jansson encodes the strings; it cannot
 * hold integers past 2^63, so numbers are written here. */
#pragma once

#include "profile/profile.h"
#include "table/rank_set.h"
#include "table/spread.h"

#include <stdio.h>

/* Start from {.out = STREAM}. A `key` is one of our own words, which need no escapes; it is NULL
 * inside an array and after json_stream_key. */
struct json_stream {
    FILE *out;
    bool after_value; /* A comma comes next. */
    bool new_line;    /* The next value begins a line. */
    struct text scratch;
};

/* Any string as the key of the next value. */
void json_stream_key(struct json_stream *json, const char *key);
/* `bracket` is one of { [ and } ]. */
void json_stream_open(struct json_stream *json, const char *key, char bracket);
/* The same at the start of a line. */
void json_stream_open_line(struct json_stream *json, const char *key, char bracket);
void json_stream_close(struct json_stream *json, char bracket);
void json_stream_string(struct json_stream *json, const char *key, const char *value);
void json_stream_bool(struct json_stream *json, const char *key, bool value);
void json_stream_null(struct json_stream *json, const char *key);
void json_stream_count(struct json_stream *json, const char *key, uint64_t value);
/* Leaves out a value that is not finite. Whole numbers are exact. */
void json_stream_number(struct json_stream *json, const char *key, profile_number value);
/* The keys min, avg and max, in that unit, and `max_key` for the rank that has the maximum. */
void json_stream_extremes(struct json_stream *json, struct spread spread, profile_number unit,
                          const char *max_key);
/* An object of those, in seconds; nothing if no rank has a value. */
void json_stream_times(struct json_stream *json, const char *key, struct spread ns);
void json_stream_strings(struct json_stream *json, const char *key, const char *const *strings,
                         size_t count);
/* An array, from its encoded elements. */
void json_stream_elements(struct json_stream *json, const char *key, const struct text *elements);
/* "path": the names from the root down to the node. A shortened one is followed by "depth". */
void json_stream_path(struct json_stream *json, const struct profile *profile, uint32_t node);
void json_stream_ranks(struct json_stream *json, const char *key, const struct rank_set *set);
/* Returns false if memory ran out at any time. */
bool json_stream_finish(struct json_stream *json) MUST_CHECK;

/* Adds a string in quotes. */
void json_add_quoted(struct text *text, const char *string);
