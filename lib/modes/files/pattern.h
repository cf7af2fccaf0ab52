/* Files whose paths differ only in their numbers share a pattern: out.3 and out.17 are "out.*".
 * The numbers are kept beside it, so those that never varied can be put back.
 *
 * All but pattern_restore are safe in a signal handler. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum { PATTERN_NUMBERS = 8 };

/* The path's last number comes first. Each has a 1 in front, which keeps its leading zeroes. */
struct pattern_numbers {
    uint32_t count;
    uint64_t each[PATTERN_NUMBERS];
};

/* Turns a path into its pattern, in place. An asterisk of its own becomes a question mark. */
void pattern_make(char *path, struct pattern_numbers *numbers);
/* Adds the pattern with its numbers, of which 0 stands for one that varied. */
void pattern_restore(struct text *text, const char *pattern, const struct pattern_numbers *numbers);

/* Takes ".", ".." and repeated slashes out of an absolute path, in place. */
void pattern_tidy_path(char *path);
/* The part of `path` beneath `folder`, or NULL. Both are absolute, and an empty folder holds none.
 */
const char *pattern_path_within(const char *path, const char *folder);
/* Whether an absolute path is the system's, Python's or ranktap's. `folder` is the one that the
 * program runs in, which is the user's wherever it lies. */
bool pattern_is_left_out(const char *path, const char *folder);
