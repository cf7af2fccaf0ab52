/* The part of the view that finds where the values of rows and links belong. */
#pragma once

#include "journal/view_mode.h"

static inline bool view_shows(const struct map *attributes, const char *attribute) {
    return map_find(attributes, hash_string(0, attribute)) != MAP_NONE;
}

/* Fills in their destinations, given those of all other nodes. */
void view_place_rows(struct view_context *view);
