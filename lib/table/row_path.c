#include "table/row_path.h"

#include "profile/paths.h"

#include <stdlib.h>
#include <string.h>

struct text *row_path_step(struct row_path *row_path, uint32_t depth, const char *separator) {
    if (depth <= row_path->starts.count) {
        row_path->starts.count = depth - 1;
        text_truncate(&row_path->text, row_path->starts.items[depth - 1]);
    }

    size_t *start = ARRAY_ADD(row_path->starts);
    if (start)
        *start = row_path->text.length;
    else
        row_path->text.failed = true;

    if (depth > 1)
        text_add(&row_path->text, separator);
    return &row_path->text;
}

void row_path_free(struct row_path *row_path) {
    text_free(&row_path->text);
    free(row_path->starts.items);
}

uint32_t *node_ancestors(const struct profile *profile, uint32_t node) {
    uint32_t depth = profile->nodes.items[node].depth;
    uint32_t *nodes = calloc(depth + 1, sizeof *nodes);
    for (; nodes && depth > 0; node = profile->nodes.items[node].parent)
        nodes[--depth] = node;
    return nodes;
}

/* How many of the outermost names must go for the rest to fit. The last always stays. */
static uint32_t names_to_drop(const struct path_names *path, size_t width) {
    size_t used = text_width(path->names[path->count - 1]);
    for (uint32_t first = path->count - 1; first > 0; first--) {
        used += text_width(path->names[first - 1]) + strlen(" > ");
        if (used + (first > 1 ? strlen("... > ") : 0) > width)
            return first;
    }

    return 0;
}

void text_add_node_path(struct text *text, const struct profile *profile, uint32_t node,
                        size_t width) {
    struct path_names path;
    path_find_names(&path, profile, node);
    if (!path.count)
        return;

    uint32_t first = names_to_drop(&path, width);
    text_add(text, first ? "..." : "");
    for (uint32_t i = first; i < path.count; i++) {
        text_add(text, i ? " > " : "");
        text_add_printable(text, path.names[i]);
    }
}
