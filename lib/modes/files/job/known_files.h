/* The patterns that this process has used, each with a number. Their count is bounded: further
 * files are named after their folder, and at last all alike.
 *
 * Safe in a signal handler. */
#pragma once

#include "modes/files/pattern.h"

enum { FILE_UNKNOWN, FILE_LEFT_OUT, FILE_OTHERS }; /* Higher numbers are patterns. */

struct known_file {
    uint32_t number;
    struct pattern_numbers numbers; /* Of its path. */
};

/* Call it first. Returns the folder that patterns are relative to, which may be empty. */
const char *known_files_start(void);

/* With a `path`, the descriptor is its folder as for openat, and the file need not exist. Without,
 * anything but a regular file is left out; a folder stays unknown, because closedir would close it
 * unseen. Takes microseconds. Preserves errno. */
struct known_file known_file_find(int descriptor, const char *path);

const char *known_file_name(uint32_t number);
