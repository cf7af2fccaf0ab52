/* A node's path as outputs spell it. Whole paths of every node would grow with the square of the
 * depth, so a deep one keeps only its end. */
#pragma once

#include "profile/profile.h"

enum {
    PATH_WHOLE_LEVELS = 256, /* The deepest path that is spelled out. */
    PATH_KEPT_LEVELS = 8,    /* The innermost names of a deeper one. */
};

struct path_names {
    const char *names[PATH_WHOLE_LEVELS]; /* Outermost first. */
    uint32_t count;
    char omitted[32]; /* "(992 levels)", the first name of a shortened path. */
};

static inline bool path_is_shortened(const struct profile_node *node) {
    return node->depth > PATH_WHOLE_LEVELS;
}

/* The names are valid while `path` and the profile are. A root has none. */
void path_find_names(struct path_names *path, const struct profile *profile, uint32_t node);
