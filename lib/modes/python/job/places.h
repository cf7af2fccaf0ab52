/* Reads the function, file and line that a Python frame is at.
 *
 * They are read afresh. Code objects are freed, and the next one that is compiled often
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

enum { FETCHED_TOGETHER = 7 }; /* Frames whose objects fit in one fetch. */

/* These two fetch what place_read will need for the frames, each in one system call. The second
 * may be given fewer frames than the first. */
void places_fetch_code(struct reads *reads, const struct python_frame *frames, size_t count);
void places_fetch_names(struct reads *reads, const struct python_frame *frames, size_t count);

/* A hash of the frame's instruction, and of the addresses that its place is read from. It needs
 * only the first of those fetches. 0 for what is no frame. */
uint64_t place_key(struct reads *reads, const struct python_frame *frame);

/* False for a frame that is still being set up, or that is no frame. Safe in a signal handler. */
bool place_read(struct reads *reads, const struct python_frame *frame, struct python_place *place);
