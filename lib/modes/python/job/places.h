/* Reads the function, file and line that a Python frame is at.
 *
 * They are read afresh each time. Code objects are freed, and the next one that is compiled often
 * gets the same address, as do its strings. */
#pragma once

#include "job/core/scripts.h"
#include "modes/python/job/chain.h"

struct python_place {
    char function[SCRIPT_NAME_BYTES], file[SCRIPT_FILE_BYTES]; /* UTF-8, cut to fit. */
    uint32_t line;
};

/* Whether it is in the machinery of `import`, which Python's own tracebacks leave out too. */
static inline bool place_is_import(const struct python_place *place) {
    return has_prefix(place->file, "<frozen importlib._bootstrap");
}

/* Fetches what place_read will need for these frames, in two system calls. */
void places_fetch(struct reads *reads, const struct python_frame *frames, size_t count);
/* False for a frame that is still being set up, or that is no frame. Safe in a signal handler. */
bool place_read(struct reads *reads, const struct python_frame *frame, struct python_place *place);
