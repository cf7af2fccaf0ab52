#include "spec/syntax.h"

#include "base/words.h"

#include <ctype.h>

struct cursor {
    const char *start, *at;
    size_t offset;
    struct syntax_doubts *doubts;
    struct arena *strings;
    struct error *error;
};

void syntax_doubt(struct syntax_doubts *doubts, size_t offset, const char *text) {
    struct syntax_doubt *added = ARRAY_ADD(doubts->all);
    if (added)
        *added = (struct syntax_doubt){offset, text};
}

static size_t offset_of(const struct cursor *cursor) {
    return cursor->offset + (size_t)(cursor->at - cursor->start);
}

static bool read_word(struct cursor *cursor, bool may_hold_equals, const char **word) {
    struct text text = {0};
    const char *end = words_read(cursor->at, &text);
    if (may_hold_equals && end && *end == '=')
        syntax_doubt(cursor->doubts, offset_of(cursor) + (size_t)(end - cursor->at),
                     "this '=' is read as part of the value; double quotes would say so");

    while (may_hold_equals && end && *end == '=') {
        text_add_char(&text, '=');
        end = words_read(end + 1, &text);
    }

    *word = text.failed ? NULL : arena_copy(cursor->strings, text_string(&text));
    text_free(&text);
    if (!end)
        return error_set(cursor->error, "a quote is never closed");
    cursor->at = words_skip_space(end);
    return *word || error_set(cursor->error, "out of memory");
}

static bool read_nested(struct cursor *cursor, struct syntax_item *item) {
    const char *inside = cursor->at + 1, *close = words_find_close(inside);
    if (!close)
        return error_set(cursor->error, "the '(' after '%s' is never closed", item->name);

    item->nested = true;
    item->value_offset = offset_of(cursor) + 1;
    item->value = arena_copy_bytes(cursor->strings, inside, (size_t)(close - inside));
    cursor->at = words_skip_space(close + 1);
    return item->value || error_set(cursor->error, "out of memory");
}

/* In "outdir= output=a", a shell variable was unset and a space stands for the comma. */
static bool lacks_value(const char *after_equals) {
    const char *next = words_skip_space(after_equals);
    if (!*next || *next == ',')
        return true;

    struct text word = {0};
    const char *end = words_read(next, &word);
    text_free(&word);
    return next > after_equals && end && end > next && *end == '=';
}

static bool read_value(struct cursor *cursor, struct syntax_item *item) {
    item->empty = cursor->doubts && lacks_value(cursor->at + 1);
    item->value_stands_apart = words_skip_space(cursor->at + 1) > cursor->at + 1 &&
                               !isspace((unsigned char)cursor->at[-1]);
    cursor->at = words_skip_space(cursor->at + 1);
    item->value_offset = offset_of(cursor);
    if (item->empty)
        return true;

    if (!read_word(cursor, cursor->doubts != NULL, &item->value))
        return false;
    return offset_of(cursor) > item->value_offset ||
           error_set(cursor->error, "'%s=' needs a value", item->name);
}

static bool check_item_ends(struct cursor *cursor, const struct syntax_item *item) {
    if (!*cursor->at || *cursor->at == ',')
        return true;
    if (*cursor->at == ')')
        return error_set(cursor->error, "this ')' closes nothing");

    bool has_word_value = item->value && !item->nested;
    if (cursor->doubts && *cursor->at != '(' && *cursor->at != '=') {
        syntax_doubt(cursor->doubts, offset_of(cursor),
                     has_word_value ? "a missing ',' is assumed here; put a value that holds "
                                      "spaces in double quotes"
                                    : "a missing ',' is assumed here");
        return true;
    }

    if (has_word_value)
        return error_set(cursor->error,
                         "expected ',' after '%s=%s'; put a value that holds spaces "
                         "or any of = ( ) in double quotes",
                         item->name, item->value);
    return error_set(cursor->error, "expected ',' after '%s%s'", item->name,
                     item->nested ? "(...)" : "");
}

static bool read_item(struct cursor *cursor, struct syntax_item *item) {
    item->offset = offset_of(cursor);
    if (!read_word(cursor, false, &item->name))
        return false;
    if (offset_of(cursor) == item->offset)
        return error_set(cursor->error, "expected a name before '%c'", *cursor->at);

    bool read = true;
    if (*cursor->at == '(')
        read = read_nested(cursor, item);
    else if (*cursor->at == '=')
        read = read_value(cursor, item);
    return read && check_item_ends(cursor, item);
}

bool syntax_split(struct syntax_list *list, const char *text, size_t offset,
                  struct syntax_doubts *doubts, struct arena *strings, struct error *error) {
    struct cursor cursor = {text, words_skip_space(text), offset, doubts, strings, error};
    *list = (struct syntax_list){0};

    while (*cursor.at) {
        if (*cursor.at == ',') {
            cursor.at = words_skip_space(cursor.at + 1);
            continue;
        }

        struct syntax_item *item = ARRAY_ADD(list->items);
        if (!(item ? read_item(&cursor, item) : error_set(error, "out of memory"))) {
            list->error_offset = offset_of(&cursor);
            return false;
        }
    }
    return true;
}
