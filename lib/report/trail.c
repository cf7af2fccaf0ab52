#include "report/trail.h"

#include <stdlib.h>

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
