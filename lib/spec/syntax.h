/* The grammar of config strings, with no knowledge of names:
 *     list := item {"," item}      item := word | word "=" word | word "(" balanced text ")" */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

struct syntax_item {
    const char *name;
    const char *value; /* After '=', or the text in parentheses as typed; NULL if there is none. */
    bool nested;       /* It has parentheses. */
    size_t offset, value_offset;
};

struct syntax_list {
    ARRAY(struct syntax_item) items;
    size_t error_offset;
};

/* Splits `text`, which lies at `offset` in the whole string. Empty items are allowed only in a
 * `nested` list. Strings go in `strings`; the caller frees list->items.items. */
bool syntax_split(struct syntax_list *list, const char *text, size_t offset, bool nested,
                  struct arena *strings, struct error *error) MUST_CHECK;
