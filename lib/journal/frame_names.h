/* The frames at each address, named and classed once. */
#pragma once

#include "journal/view_user_stacks.h"

/* It may serve the journals of many ranks. Start from {.strings = ...}. */
struct frame_names {
    struct profile *strings;          /* Owns the frames' strings, and notes a lack of memory. */
    ARRAY(struct named_frame) frames; /* For each code a run of frames, ended by an empty one. */
    struct map index;
};

/* Where the code's run begins, innermost frame first. The frames lack their `code`, because ranks
 * number their modules differently. `module` is as from code_module. */
uint32_t frame_names_find(struct frame_names *names, const char *module, uint64_t code);
/* Leaves `strings` to the caller. */
void frame_names_free(struct frame_names *names);
