/* The names in one folder, and the outputs whose one-rank files they are. It is kept between
 * outputs, since listing a folder for each of its thousand profiles would take quadratic time. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

#include <stdbool.h>
#include <time.h>

struct folder_entry {
    const char *path;
    /* The output that it is a part of, going by its name, and by the name that it had if a later
     * run has taken that. Each is NULL if there is none. */
    const char *whole, *former_whole;
};

/* Start from {0}. */
struct folder_index {
    const char *folder;
    struct timespec changed;
    ARRAY(struct folder_entry) entries; /* In version order. */
    struct arena names;
};

/* Does nothing if it already holds that folder as it is now. One that cannot be read has no
 * entries. */
void folder_index_load(struct folder_index *index, const char *folder);
void folder_index_free(struct folder_index *index);
/* Calls `visit` with each entry's path, in version order. False if the folder cannot be read. */
bool folder_list(const char *folder, void (*visit)(void *context, const char *path), void *context);
