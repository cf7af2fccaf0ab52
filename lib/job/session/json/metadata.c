/* metadata(file=F,keys=K). Values become strings, as in Caliper. */
#include "job/session/json/json.h"

#include "base/file.h"
#include "base/filter.h"

#include <float.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { FILE_LIMIT_BYTES = 1 << 20, KEY_LIMIT_BYTES = 1024, VALUE_LIMIT = 10000 };

struct reader {
    struct profile *into;
    struct filter keys;
    struct map found; /* Hashes of the listed keys that the file has. */
    struct text key;
    uint32_t values;
    bool left_some_out;
};

static void warn(struct profile *into, const char *path, const char *reason) {
    struct text text = {0};
    text_printf(&text, "metadata file %s: %s", path, reason);
    profile_add_warning(into, &(struct profile_warning){.text = text_string(&text)});
    text_free(&text);
}

/* Uses the fewest digits that read back as the same value: 0.1, not 0.10000000000000001. */
static char *format_value(const json_t *value) {
    for (size_t digits = DBL_DIG;; digits++) {
        char *text =
            json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(digits));
        json_t *again = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
        bool exact = json_equal(value, again);
        json_decref(again);

        if (exact || digits == DBL_DECIMAL_DIG)
            return text;
        free(text);
    }
}

static void set_value(struct reader *reader, const json_t *value) {
    if (++reader->values > VALUE_LIMIT) {
        reader->left_some_out = true;
        return;
    }

    char *formatted = json_is_string(value) ? NULL : format_value(value);
    const char *text = formatted ? formatted : json_string_value(value);
    if (text)
        profile_set_text(reader->into, text_string(&reader->key), text);

    free(formatted);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level lengthens the key, which has a limit. */
static void read_object(struct reader *reader, json_t *object, bool selected) {
    size_t prefix = reader->key.length;
    const char *name;
    json_t *value;

    json_object_foreach(object, name, value) {
        text_truncate(&reader->key, prefix);
        text_add(&reader->key, name);

        const char *key = text_string(&reader->key);
        bool listed = filter_matches(&reader->keys, key);
        if (listed)
            reader->into->failed |= !map_add(&reader->found, hash_string(0, key), 0);

        if (reader->key.length > KEY_LIMIT_BYTES || reader->key.failed) {
            reader->left_some_out = true;
        } else if (json_is_object(value)) {
            text_add_char(&reader->key, '.');
            read_object(reader, value, selected || listed);
        } else if (selected || listed) {
            set_value(reader, value);
        }
    }
}

/* Returns the file's object, or NULL. */
static json_t *load(const char *path, struct error *error) {
    struct text content = {0};
    struct stat status;
    json_error_t fault;
    json_t *top = NULL;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        error_format(error, "not a plain file"); /* A pipe could hold the job up for ever. */
    } else if (file_read(path, FILE_LIMIT_BYTES, &content, error)) {
        const char *text = text_string(&content);
        size_t skip = has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        top = json_loadb(text + skip, content.length - skip, JSON_DECODE_ANY, &fault);
        if (!top)
            error_format(error, "line %d: not valid UTF-8 JSON: %s", fault.line, fault.text);
    }

    text_free(&content);
    if (!top || json_is_object(top))
        return top;

    json_decref(top);
    error_format(error, "it must hold one object, {...}");
    return NULL;
}

static void warn_of_missing_values(struct reader *reader, const char *path) {
    struct error error;
    for (uint32_t i = 0; i < reader->keys.rules.count; i++) {
        const char *key = filter_exact_name(&reader->keys, i);
        if (key && map_find(&reader->found, hash_string(0, key)) == MAP_NONE) {
            error_format(&error, "it has no key '%s'", key);
            warn(reader->into, path, error.text);
        }
    }

    if (reader->left_some_out) {
        error_format(&error, "values past the first %d, or with keys over %d bytes, are left out",
                     VALUE_LIMIT, KEY_LIMIT_BYTES);
        warn(reader->into, path, error.text);
    }
}

void json_read_metadata(struct profile *into, const char *path, const char *keys) {
    struct reader reader = {.into = into};
    struct error error;
    json_t *top = !keys || filter_parse(&reader.keys, keys, &error) ? load(path, &error) : NULL;

    if (top) {
        read_object(&reader, top, !reader.keys.rules.count);
        warn_of_missing_values(&reader, path);
    } else {
        warn(into, path, error.text);
    }

    json_decref(top);
    filter_free(&reader.keys);
    map_free(&reader.found);
    text_free(&reader.key);
}
