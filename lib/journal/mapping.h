/* Address space that grows in place, so that the journal's base never moves and yet a job under
 * `ulimit -v` pays only for what is used. Sizes are multiples of MAPPING_STEP_BYTES. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAPPING_STEP_BYTES = 64 * 1024 /* A multiple of every page size. */, MAPPING_NO_FILE = -1 };

struct mapping {
    char *base;
    size_t bytes;
};

/* Maps the start of a file, or memory. Where it could not grow later, it takes all of
 * `limit_bytes` now. These three set errno on failure. */
bool mapping_open(struct mapping *mapping, int descriptor, size_t limit_bytes) MUST_CHECK;
/* Makes it at least `bytes` long, with more of what its end maps. */
bool mapping_grow(struct mapping *mapping, size_t bytes) MUST_CHECK;
/* Maps memory in place of the file from `offset` on, which must be inside the mapping. */
bool mapping_leave_file(struct mapping *mapping, size_t offset) MUST_CHECK;
void mapping_close(struct mapping *mapping);
