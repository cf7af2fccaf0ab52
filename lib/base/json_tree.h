/* Reads JSON as Caliper does: a list may end in a comma, and a word needs no quotes. Jansson
 * refuses both, and the library must not depend on it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

enum json_kind { JSON_KIND_TEXT, JSON_KIND_LIST, JSON_KIND_OBJECT };

struct json_tree {
    enum json_kind kind;
    const char *key;  /* "" unless it is a member of an object. */
    const char *text; /* A string without its escapes, or a number or word as typed; else "". */
    const char *typed;
    size_t typed_length;
    const struct json_tree *first, *next; /* Its first item or member, and its next sibling. */
};

/* These return NULL and set the error for bad input. The tree lives in `arena`. */
const struct json_tree *json_tree_read(const char *text, struct arena *arena, struct error *error);
/* Takes a plain file of at most 1 MiB. */
const struct json_tree *json_tree_read_file(const char *path, struct arena *arena,
                                            struct error *error);

/* The last member with this key, or NULL. `object` may be NULL. */
const struct json_tree *json_tree_member(const struct json_tree *object, const char *key);
/* That member's text, or "". */
const char *json_tree_text(const struct json_tree *object, const char *key);
/* Adds the value as typed, less the space between its parts. */
void json_tree_add_compact(struct text *text, const struct json_tree *value);

/* Visits the items of a list. Anything else counts as a list of one, and NULL as an empty one. */
#define JSON_TREE_EACH(item, list)                                            \
    for (const struct json_tree *(item) = json_tree_next(list, NULL); (item); \
         (item) = json_tree_next(list, item))
const struct json_tree *json_tree_next(const struct json_tree *list, const struct json_tree *item);
