/* The exported MPI_* symbols. Each jumps through a table: to MPI itself, or to our wrapper.
 *
 * They take every argument as a machine word, so a program built for another MPI, whose handles
 * have another width, passes through unharmed. They must compile to jumps: wrappers look at their
 * return address. */
#pragma once

#include "base/compiler.h"
#include "mpi_functions.h"

#include <stdint.h>

typedef uintptr_t word;
typedef void (*any_function)(void);

/* All NULL until the first MPI call. */
extern INTERNAL any_function entry_targets[FUNCTION_COUNT];
extern INTERNAL const any_function entry_points[FUNCTION_COUNT];
extern INTERNAL const char *const function_names[FUNCTION_COUNT];

/* Fills the table, and returns the target. */
any_function entry_first_call(enum mpi_function function);

HOT_INLINE any_function entry_target(enum mpi_function function) {
    any_function target = ACQUIRE(entry_targets[function]);
    return LIKELY(target) ? target : entry_first_call(function);
}
