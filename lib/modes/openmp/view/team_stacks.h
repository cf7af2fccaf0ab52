/* Tidies the sampled stacks of threads that work in a team. */
#pragma once

#include "journal/stack_reader.h"

/* Takes out the frames of OpenMP's runtime and of a worker's start, so that a region's body lies
 * directly beneath the code that started it on every thread. A thread that waits ends in ROW_IDLE.
 * Sets the stack's depth, in_team, is_idle and runtime_metric. */
stack_tidier team_stack_tidy;
