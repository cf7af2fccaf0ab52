/* The names of files. */
#pragma once

#include "base/text.h"

/* Adds `path` from the root, with links and dots resolved in the folders that exist. */
void path_add_absolute(struct text *result, const char *path);
/* Adds `path` without the slashes at its end. The root stays "/". */
void path_add_trimmed(struct text *result, const char *path);
/* Adds the folder that `path` is in, with its slash, or nothing if it names none. */
void path_add_folder(struct text *result, const char *path);
/* Adds the path of `name` in `folder`. */
void path_add_joined(struct text *result, const char *folder, const char *name);
/* Ignores case. */
bool path_has_suffix(const char *path, const char *suffix);
