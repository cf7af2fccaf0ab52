#include "base/path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Resolves the longest leading part that exists, and adds the rest as it is. */
void path_add_absolute(struct text *result, const char *path) {
    char folder[PATH_MAX], resolved[PATH_MAX];
    size_t length = strlen(path);

    do {
        const char *slash = memrchr(path, '/', length);
        length = slash ? (size_t)(slash - path) : 0;
        if (slash)
            snprintf(folder, sizeof folder, "%.*s/", (int)length, path);
        else
            snprintf(folder, sizeof folder, "./");

        if (realpath(folder, resolved)) {
            path_add_joined(result, resolved, slash ? slash + 1 : path);
            return;
        }
    } while (length > 0);

    text_add(result, path);
}

void path_add_folder(struct text *result, const char *path) {
    text_add_bytes(result, path, (size_t)(basename(path) - path));
}

void path_add_joined(struct text *result, const char *folder, const char *name) {
    text_printf(result, "%s%s%s", folder, path_has_suffix(folder, "/") ? "" : "/", name);
}

void path_add_trimmed(struct text *result, const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    text_add_bytes(result, path, length);
}

bool path_has_suffix(const char *path, const char *suffix) {
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(path + length - suffix_length, suffix) == 0;
}
