/* A file that stays open while the program runs. The program may close any descriptor, and then
 * get its number for a file of its own, so ours is checked before each use and opened again if
 * need be. One thread at a time uses it. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <sys/types.h>

struct kept_file {
    char *path;
    int flags;
    int descriptor; /* Use it only through kept_file_descriptor. */
    dev_t device;
    ino_t inode;
};

/* `path` must be absolute, and `flags` are those of open. Sets errno on failure. */
bool kept_file_open(struct kept_file *file, const char *path, int flags) MUST_CHECK;
/* False if the program has closed it, so that the next use would open it again. */
bool kept_file_is_open(const struct kept_file *file);
/* A descriptor for use right now, or -1. It may be a new one, so give an offset with each read or
 * write. */
int kept_file_descriptor(struct kept_file *file);
void kept_file_close(struct kept_file *file);

/* Moves a descriptor to a high number if it can, and returns its number. New files get the lowest
 * free number, so a program that closes ours between our check and our use will not reuse it. */
int descriptor_move_high(int descriptor);
