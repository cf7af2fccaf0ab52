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
    bool empty;        /* Nothing follows its '='. Its value is NULL. */
    bool value_stands_apart; /* There is space after its '=', and none before. */
    size_t offset, value_offset;
};

struct syntax_list {
    ARRAY(struct syntax_item) items;
    size_t error_offset;
};

/* Places where the grammar was broken, and the likely meaning was taken. Free `all.items`. */
struct syntax_doubt {
    size_t offset;
    const char *text;
};

struct syntax_doubts {
    ARRAY(struct syntax_doubt) all;
};

/* `text` is not copied. */
void syntax_doubt(struct syntax_doubts *doubts, size_t offset, const char *text);

/* Splits `text`, which lies at `offset` in the whole string, and passes over empty items. A missing
 * comma, a missing value and '=' in a value are errors only if `doubts` is NULL. Strings go in
 * `strings`; the caller frees list->items.items. */
bool syntax_split(struct syntax_list *list, const char *text, size_t offset,
                  struct syntax_doubts *doubts, struct arena *strings,
                  struct error *error) MUST_CHECK;
