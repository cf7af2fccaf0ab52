#include "report/format/trail.h"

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
static uint32_t names_to_drop(const struct profile *profile, uint32_t node, size_t width) {
    const struct profile_node *at = &profile->nodes.items[node];
    for (size_t used = text_width(at->name); at->depth > 1;
         at = &profile->nodes.items[at->parent]) {
        used += text_width(profile->nodes.items[at->parent].name) + strlen(" > ");
        if (used + (at->depth > 2 ? strlen("... > ") : 0) > width)
            return at->depth - 1;
    }
    return 0;
}

void trail_add_path(struct text *text, const struct profile *profile, uint32_t node, size_t width) {
    if (node == PROFILE_ROOT)
        return;
    uint32_t *path = trail_nodes(profile, node), first = names_to_drop(profile, node, width);
    text->failed |= !path;
    text_add(text, first ? "..." : "");
    for (uint32_t i = first; path && i < profile->nodes.items[node].depth; i++) {
        text_add(text, i ? " > " : "");
        text_add_printable(text, profile->nodes.items[path[i]].name);
    }
    free(path);
}
