/* Where relative outputs go, and what default names are made of. Ranks adopt their leader's origin.
 * These need the runtime's lock. */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

struct origin {
    char folder[PATH_MAX], stamp[64];
};

struct origin *origin_get(void);
/* A new DATE_PID_RANDOM. */
void origin_make_stamp(char *stamp, size_t size);
/* The id of a run that is this process alone. Needs a journal. */
uint64_t origin_lone_run_id(void);
