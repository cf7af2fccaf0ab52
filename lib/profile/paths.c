#include "profile/paths.h"

#include <stdio.h>

void path_find_names(struct path_names *path, const struct profile *profile, uint32_t node) {
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t first = 0;
    path->count = nodes[node].depth;

    if (path_is_shortened(&nodes[node])) {
        snprintf(path->omitted, sizeof path->omitted, "(%u levels)",
                 nodes[node].depth - PATH_KEPT_LEVELS);
        path->names[first++] = path->omitted;
        path->count = first + PATH_KEPT_LEVELS;
    }

    for (uint32_t i = path->count; i > first; node = nodes[node].parent)
        path->names[--i] = nodes[node].name;
}
