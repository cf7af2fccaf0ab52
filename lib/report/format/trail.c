#include "report/format/trail.h"

#include "profile/paths.h"

#include <stdlib.h>
#include <string.h>

struct text *trail_step(struct trail *trail, uint32_t depth, const char *separator) {
    if (depth <= trail->starts.count) {
        trail->starts.count = depth - 1;
        text_truncate(&trail->text, trail->starts.items[depth - 1]);
    }
    size_t *start = ARRAY_ADD(trail->starts);
    if (start)
        *start = trail->text.length;
    else
        trail->text.failed = true;
    if (depth > 1)
        text_add(&trail->text, separator);
    return &trail->text;
}

void trail_free(struct trail *trail) {
    text_free(&trail->text);
    free(trail->starts.items);
}

uint32_t *trail_nodes(const struct profile *profile, uint32_t node) {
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

void trail_add_path(struct text *text, const struct profile *profile, uint32_t node, size_t width) {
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
