#include "table/json.h"

#include "profile/paths.h"
#include "table/units.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static int add_encoded(const char *bytes, size_t length, void *text) {
    text_add_bytes(text, bytes, length);
    return 0;
}

void json_add_quoted(struct text *text, const char *string) {
    struct text clean = {0};
    text_add_clean(&clean, string);

    json_t *value = json_string(text_string(&clean));
    if (clean.failed || json_dump_callback(value, add_encoded, text, JSON_ENCODE_ANY) != 0)
        text->failed = true;
    json_decref(value);
    text_free(&clean);
}

static struct text *begin_value(struct json_stream *json, const char *key) {
    struct text *text = &json->scratch;
    text_truncate(text, 0);
    if (json->after_value)
        text_add(text, json->new_line ? "," : ", ");
    if (json->new_line)
        text_add(text, key ? "\n " : "\n  ");

    if (key) {
        text_add_char(text, '"');
        text_add(text, key);
        text_add(text, "\": ");
    }

    json->after_value = true;
    json->new_line = false;
    return text;
}

static void end_value(struct json_stream *json) { fputs(text_string(&json->scratch), json->out); }

void json_stream_key(struct json_stream *json, const char *key) {
    json_add_quoted(begin_value(json, NULL), key);
    text_add(&json->scratch, ": ");
    end_value(json);
    json->after_value = false;
}

void json_stream_open(struct json_stream *json, const char *key, char bracket) {
    text_add_char(begin_value(json, key), bracket);
    end_value(json);
    json->after_value = false;
}

void json_stream_open_line(struct json_stream *json, const char *key, char bracket) {
    json->new_line = true;
    json_stream_open(json, key, bracket);
}

void json_stream_close(struct json_stream *json, char bracket) {
    fputc(bracket, json->out);
    json->after_value = true;
}

void json_stream_string(struct json_stream *json, const char *key, const char *value) {
    json_add_quoted(begin_value(json, key), value);
    end_value(json);
}

void json_stream_bool(struct json_stream *json, const char *key, bool value) {
    text_add(begin_value(json, key), value ? "true" : "false");
    end_value(json);
}

void json_stream_null(struct json_stream *json, const char *key) {
    text_add(begin_value(json, key), "null");
    end_value(json);
}

void json_stream_count(struct json_stream *json, const char *key, uint64_t value) {
    text_add_u64(begin_value(json, key), value);
    end_value(json);
}

void json_stream_number(struct json_stream *json, const char *key, profile_number value) {
    if (!isfinite((double)value))
        return;
    units_add_exact(begin_value(json, key), value);
    end_value(json);
}

void json_stream_elements(struct json_stream *json, const char *key, const struct text *elements) {
    json_stream_open(json, key, '[');
    fwrite(text_string(elements), 1, elements->length, json->out);
    json_stream_close(json, ']');
    json->scratch.failed |= elements->failed;
}

void json_stream_extremes(struct json_stream *json, struct spread spread, profile_number unit,
                          const char *max_key) {
    json_stream_number(json, "min", spread.min / unit);
    json_stream_number(json, "avg", spread.avg / unit);
    json_stream_number(json, "max", spread.max / unit);
    if (spread.max_rank != PROFILE_NONE)
        json_stream_count(json, max_key, spread.max_rank);
}

void json_stream_times(struct json_stream *json, const char *key, struct spread ns) {
    if (!ns.ranks)
        return;

    json_stream_open(json, key, '{');
    json_stream_extremes(json, ns, UNITS_SECOND, "max_rank");
    json_stream_close(json, '}');
}

void json_stream_strings(struct json_stream *json, const char *key, const char *const *strings,
                         size_t count) {
    json_stream_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_stream_string(json, NULL, strings[i]);
    json_stream_close(json, ']');
}

void json_stream_path(struct json_stream *json, const struct profile *profile, uint32_t node) {
    struct path_names path;
    path_find_names(&path, profile, node);
    json_stream_strings(json, "path", path.names, path.count);

    if (path_is_shortened(&profile->nodes.items[node]))
        json_stream_count(json, "depth", profile->nodes.items[node].depth);
}

void json_stream_ranks(struct json_stream *json, const char *key, const struct rank_set *set) {
    json_stream_open(json, key, '[');
    for (uint32_t i = 0; i < set->ranges.count; i++) {
        for (uint32_t rank = set->ranges.items[i].first; rank <= set->ranges.items[i].last; rank++)
            json_stream_count(json, NULL, rank);
    }

    json_stream_close(json, ']');
    json->scratch.failed |= set->failed;
}

bool json_stream_finish(struct json_stream *json) {
    bool done = !json->scratch.failed;
    text_free(&json->scratch);
    return done;
}
