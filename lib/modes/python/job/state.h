/* Tells a Python loop that counts or iterates from one that repeats itself. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* As script_reader's `state`. */
uint64_t python_state(pid_t thread);
