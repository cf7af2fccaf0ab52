#include "spec/syntax.h"

#include "base/words.h"

struct cursor {
    const char *start, *at;
    size_t offset;
    struct arena *strings;
    struct error *error;
};

static size_t offset_of(const struct cursor *cursor) {
    return cursor->offset + (size_t)(cursor->at - cursor->start);
}

static bool read_word(struct cursor *cursor, const char **word) {
    struct text text = {0};
    const char *end = words_read(cursor->at, &text);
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

static bool read_value(struct cursor *cursor, struct syntax_item *item) {
    cursor->at = words_skip_space(cursor->at + 1);
    item->value_offset = offset_of(cursor);
    if (!read_word(cursor, &item->value))
        return false;
    return offset_of(cursor) > item->value_offset ||
           error_set(cursor->error, "'%s=' needs a value", item->name);
}

static bool read_item(struct cursor *cursor, struct syntax_item *item) {
    item->offset = offset_of(cursor);
    if (!read_word(cursor, &item->name))
        return false;
    if (offset_of(cursor) == item->offset)
        return *cursor->at ? error_set(cursor->error, "expected a name before '%c'", *cursor->at)
                           : error_set(cursor->error, "expected a name after the last ','");
    if (*cursor->at == '(' ? !read_nested(cursor, item)
                           : *cursor->at == '=' && !read_value(cursor, item))
        return false;
    if (!*cursor->at || *cursor->at == ',')
        return true;
    if (*cursor->at == ')')
        return error_set(cursor->error, "this ')' closes nothing");
    if (item->value && !item->nested)
        return error_set(cursor->error,
                         "expected ',' after '%s=%s'; put a value that holds spaces "
                         "or any of = ( ) in double quotes",
                         item->name, item->value);
    return error_set(cursor->error, "expected ',' after '%s%s'", item->name,
                     item->nested ? "(...)" : "");
}

bool syntax_split(struct syntax_list *list, const char *text, size_t offset, bool nested,
                  struct arena *strings, struct error *error) {
    struct cursor cursor = {text, words_skip_space(text), offset, strings, error};
    *list = (struct syntax_list){0};
    for (bool more = *cursor.at != '\0'; more;) {
        if (!nested || (*cursor.at && *cursor.at != ',')) {
            struct syntax_item *item = ARRAY_ADD(list->items);
            if (!(item ? read_item(&cursor, item) : error_set(error, "out of memory"))) {
                list->error_offset = offset_of(&cursor);
                return false;
            }
        }
        more = *cursor.at == ',';
        cursor.at = words_skip_space(cursor.at + more);
    }
    return true;
}
