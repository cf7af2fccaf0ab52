#include "base/json_tree.h"

#include "base/byte_order_mark.h"
#include "base/file.h"
#include "base/words.h"

#include <ctype.h>
#include <stdlib.h>

#define SPACE " \t\n\v\f\r"

enum { DEPTH_LIMIT = 100, FILE_LIMIT_BYTES = 1 << 20 };

struct reader {
    const char *start, *at;
    struct arena *arena;
    struct error *error;
};

static bool fail(const struct reader *reader, const char *reason) {
    unsigned line = 1;
    for (const char *at = reader->start; at < reader->at; at++)
        line += *at == '\n';

    return error_set(reader->error, "line %u: not valid JSON: %s", line, reason);
}

/* Passes over the character, if it comes next. */
static bool take(struct reader *reader, char wanted) {
    reader->at = words_skip_space(reader->at);
    if (*reader->at != wanted)
        return false;

    reader->at++;
    return true;
}

/* Passes over \uXXXX and returns its number, or returns 0. */
static uint32_t take_code_unit(struct reader *reader) {
    char digits[5] = "";
    if (!has_prefix(reader->at, "\\u"))
        return 0;

    for (size_t i = 0; i < 4; i++) {
        digits[i] = reader->at[2 + i];
        if (!isxdigit((unsigned char)digits[i]))
            return 0;
    }

    reader->at += 6;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static void add_utf8(struct text *text, uint32_t code) {
    static const unsigned char first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    text_add_char(text, (char)(first_bits[following] | code >> 6 * following));
    while (following-- > 0)
        text_add_char(text, (char)(0x80 | (code >> 6 * following & 0x3f)));
}

static bool read_escape(struct reader *reader, struct text *text) {
    static const char letters[] = "bfnrt\"\\/", meanings[] = "\b\f\n\r\t\"\\/";
    const char *letter = reader->at[1] ? strchr(letters, reader->at[1]) : NULL;
    if (letter) {
        text_add_char(text, meanings[letter - letters]);
        reader->at += 2;
        return true;
    }

    /* Characters past U+FFFF come as two surrogates. */
    uint32_t code = take_code_unit(reader);
    if ((code & 0xfc00) == 0xd800) {
        uint32_t low = take_code_unit(reader);
        code = (low & 0xfc00) == 0xdc00 ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : 0;
    } else if ((code & 0xfc00) == 0xdc00) {
        code = 0;
    }

    if (!code)
        return fail(reader, "a bad escape after '\\'");
    add_utf8(text, code);
    return true;
}

static bool read_quoted(struct reader *reader, struct text *text) {
    while (*reader->at != '"') {
        if (!*reader->at)
            return fail(reader, "a quote is never closed");

        if (*reader->at != '\\')
            text_add_char(text, *reader->at++);
        else if (!read_escape(reader, text))
            return false;
    }

    reader->at++;
    return true;
}

static bool read_word(struct reader *reader, struct text *text) {
    size_t length = strcspn(reader->at, ",:[]{}\"" SPACE);
    text_add_bytes(text, reader->at, length);
    reader->at += length;
    return length || fail(reader, "expected a name or a value");
}

static bool read_text(struct reader *reader, const char **found) {
    struct text text = {0};
    bool read = take(reader, '"') ? read_quoted(reader, &text) : read_word(reader, &text);

    *found = text.failed ? NULL : arena_copy(reader->arena, text_string(&text));
    text_free(&text);
    return read && (*found || error_set(reader->error, "out of memory"));
}

static bool read_key(struct reader *reader, const char **key) {
    return read_text(reader, key) && (take(reader, ':') || fail(reader, "expected ':'"));
}

/* NOLINTBEGIN(misc-no-recursion): the depth has a limit. */
static struct json_tree *read_value(struct reader *reader, unsigned depth);

static bool read_children(struct reader *reader, struct json_tree *parent, unsigned depth) {
    bool is_object = parent->kind == JSON_KIND_OBJECT;
    char closer = is_object ? '}' : ']';
    const struct json_tree **link = &parent->first;
    if (depth == DEPTH_LIMIT)
        return fail(reader, "it is nested too deeply");

    while (!take(reader, closer)) {
        const char *key = "";
        if (is_object && !read_key(reader, &key))
            return false;

        struct json_tree *child = read_value(reader, depth + 1);
        if (!child)
            return false;

        child->key = key;
        *link = child;
        link = &child->next;

        if (!take(reader, ',') && *reader->at != closer)
            return fail(reader, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
    }
    return true;
}

static struct json_tree *read_value(struct reader *reader, unsigned depth) {
    struct json_tree *value = arena_allocate(reader->arena, sizeof *value);
    if (!value) {
        error_format(reader->error, "out of memory");
        return NULL;
    }

    *value = (struct json_tree){.key = "", .text = "", .typed = words_skip_space(reader->at)};
    if (take(reader, '{'))
        value->kind = JSON_KIND_OBJECT;
    else if (take(reader, '['))
        value->kind = JSON_KIND_LIST;

    bool read = value->kind == JSON_KIND_TEXT ? read_text(reader, &value->text)
                                              : read_children(reader, value, depth);
    value->typed_length = (size_t)(reader->at - value->typed);
    return read ? value : NULL;
}
/* NOLINTEND(misc-no-recursion) */

const struct json_tree *json_tree_read(const char *text, struct arena *arena, struct error *error) {
    const char *copy = arena_copy(arena, skip_prefix(text, BYTE_ORDER_MARK));
    if (!copy) {
        error_format(error, "out of memory");
        return NULL;
    }

    struct reader reader = {copy, copy, arena, error};
    const struct json_tree *top = read_value(&reader, 0);
    if (top && !take(&reader, '\0')) {
        fail(&reader, "more text follows the value");
        return NULL;
    }
    return top;
}

const struct json_tree *json_tree_read_file(const char *path, struct arena *arena,
                                            struct error *error) {
    struct text content = {0};
    const struct json_tree *top = NULL;

    if (file_read_plain(path, FILE_LIMIT_BYTES, &content, error))
        top = json_tree_read(text_string(&content), arena, error);

    text_free(&content);
    return top;
}

const struct json_tree *json_tree_member(const struct json_tree *object, const char *key) {
    const struct json_tree *found = NULL;
    if (!object || object->kind != JSON_KIND_OBJECT)
        return NULL;

    for (const struct json_tree *member = object->first; member; member = member->next) {
        if (strcmp(member->key, key) == 0)
            found = member;
    }
    return found;
}

const char *json_tree_text(const struct json_tree *object, const char *key) {
    const struct json_tree *member = json_tree_member(object, key);
    return member ? member->text : "";
}

void json_tree_add_compact(struct text *text, const struct json_tree *value) {
    bool quoted = false, escaped = false;

    for (const char *at = value->typed; at < value->typed + value->typed_length; at++) {
        if (quoted || !strchr(SPACE, *at))
            text_add_char(text, *at);

        quoted ^= *at == '"' && !escaped;
        escaped = quoted && *at == '\\' && !escaped;
    }
}

const struct json_tree *json_tree_next(const struct json_tree *list, const struct json_tree *item) {
    if (list && list->kind == JSON_KIND_LIST)
        return item ? item->next : list->first;
    return item ? NULL : list;
}
