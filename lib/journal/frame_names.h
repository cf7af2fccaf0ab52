/* The frames at each address, named and classed once. */
#pragma once

#include "profile/file_calls.h"
#include "profile/profile.h"
#include "profile/system_calls.h"
#include "profile/user_code.h"

#include <string.h>

/* Among the frames of a stack, equal strings share an address. */
struct named_frame {
    const char *function, *line, *module;
    uint64_t code;
    bool is_users, follows_atomic;
    enum system_use system_use;
    enum file_use file_use; /* Of a library's function. */
    const char *file_call;  /* With that, the name to show. */
};

static inline bool frame_is_python(const struct named_frame *frame) {
    return strcmp(frame->module, MODULE_PYTHON) == 0;
}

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
