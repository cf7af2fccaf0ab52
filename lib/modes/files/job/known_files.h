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
/* The process may have another working folder from now on. */
void known_files_notice_new_folder(void);

/* These two take microseconds, and preserve errno. */

/* Anything but a regular file is left out. A folder stays unknown, because closedir would close it
 * unseen. `opened_as` is the path by which the program has just opened it from the working folder,
 * or NULL. */
struct known_file known_file_at_descriptor(int descriptor, const char *opened_as);
/* `folder` is as for openat. The file need not exist. */
struct known_file known_file_at_path(int folder, const char *path);

const char *known_file_name(uint32_t number);
