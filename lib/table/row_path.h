/* The path of each row of an outline. Each is made from the one before, so that even in a deep tree
 * a row costs only its own name. */
#pragma once

#include "profile/profile.h"

/* Start from {0}. */
struct row_path {
    struct text text;
    ARRAY(size_t) starts; /* Where each level begins in the text. */
};

/* Cuts the text back to the parent of a row at `depth` (from 1), adds `separator` unless that is
 * the root, and returns the text for the caller to add the row's name to. */
struct text *row_path_step(struct row_path *row_path, uint32_t depth, const char *separator);
void row_path_free(struct row_path *row_path);

/* The nodes from the root's child down to `node`: depth of them. The caller frees the array. */
uint32_t *node_ancestors(const struct profile *profile, uint32_t node);
/* Adds "main > solve", printable; nothing for the root. Past `width` columns, "..." stands for the
 * outermost names. A deep path is shortened as profile/paths.h says. */
void text_add_node_path(struct text *text, const struct profile *profile, uint32_t node,
                        size_t width);
