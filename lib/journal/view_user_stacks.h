/* Builds TABLE_USER_STACKS: the sampled stacks with the user's own frames alone, and their lines.
 */
#pragma once

#include "profile/file_calls.h"
#include "profile/profile.h"
#include "profile/system_calls.h"
#include "profile/user_code.h"

#include <string.h>

/* A rank adds no rows past this number. Later stacks end at the last row that they find. */
enum { USER_STACKS_ROW_LIMIT = 4096 };

/* Among the frames of a stack, equal strings share an address. */
struct named_frame {
    const char *function, *line, *module;
    uint64_t code;
    bool is_users;
    enum system_use system_use;
    enum file_use file_use; /* Of a library's function. */
    const char *file_call;  /* With that, the name to show. */
};

static inline bool frame_is_python(const struct named_frame *frame) {
    return strcmp(frame->module, MODULE_PYTHON) == 0;
}

struct user_stacks {
    struct profile *profile;
    uint32_t rank;
    uint32_t rows; /* Added so far. */
};

struct sampled_stack {
    const struct named_frame *frames; /* Innermost first. */
    uint32_t depth;
    uint64_t ns;
    bool in_mpi; /* The first frame is then the call. */
    bool on_main_thread;
    bool in_team, is_idle;
    const char *runtime_metric; /* Of profile/teams.h, if OpenMP's runtime is dividing work. */
};

/* The innermost of the user's frames that has a symbol, or failing that of those without.
 * `depth` if none is the user's. */
uint32_t user_stacks_innermost(const struct sampled_stack *stack);

/* Adds the stack beneath `row`. TABLE_SAMPLED must be complete: it tells which functions have too
 * little time for rows of their own. */
void user_stacks_add(struct user_stacks *stacks, uint32_t row, const struct sampled_stack *stack);
