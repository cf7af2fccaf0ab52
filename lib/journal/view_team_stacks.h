/* Tidies the sampled stacks of threads that work in a team. */
#pragma once

#include "journal/view_user_stacks.h"

/* Takes out the frames of OpenMP's runtime and of a worker's start, so that a region's body lies
 * directly beneath the code that started it on every thread. A thread that waits ends in ROW_IDLE.
 * Sets the stack's frames, depth, in_team, is_idle and runtime_metric. */
void team_stack_tidy(struct sampled_stack *stack, struct profile *profile,
                     struct named_frame *frames, uint32_t count);
