/* Joins a thread's Python frames with its native ones. The interpreter's own frames go, and each
 * call of its loop is replaced by the Python frames that it runs. */
#pragma once

#include "job/core/scripts.h"

/* As script_reader's `join`. */
void python_join(struct script_stack *stack, pid_t thread);
