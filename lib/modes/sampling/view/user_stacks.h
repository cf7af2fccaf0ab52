/* Builds TABLE_USER_STACKS: the sampled stacks with the user's own frames alone, and their lines.
 */
#pragma once

#include "journal/stack_reader.h"

struct user_stacks {
    struct profile *profile;
    uint32_t rank;
    uint32_t rows; /* Added so far. */
};

/* The innermost of the user's frames that has a symbol, or failing that of those without.
 * `depth` if none is the user's. */
uint32_t user_stacks_innermost(const struct sampled_stack *stack);

/* Adds the stack beneath `row`. TABLE_SAMPLED must be complete: it tells which functions have too
 * little time for rows of their own. */
void user_stacks_add(struct user_stacks *stacks, uint32_t row, const struct sampled_stack *stack);
