/* The back end's MPI_* functions. Each is one jump through a table: to MPI, or to our wrapper.
 * libranktap.a exports them. The shared library has its own, with a copy of the table.
 *
 * They take every argument as a machine word, so a program built for another MPI, whose handles
 * have another width, passes through unharmed. They must compile to real jumps: wrappers look at
 * their return address. */
#pragma once

#include "job/backends/caller.h"
#include "mpi_functions.h"

/* Until the first MPI call these are the entry_askers, which lead to binding.c. */
extern INTERNAL any_function entry_targets[FUNCTION_COUNT];
extern INTERNAL const any_function entry_askers[FUNCTION_COUNT];
extern INTERNAL const any_function entry_points[FUNCTION_COUNT];
extern INTERNAL const char *const function_names[FUNCTION_COUNT];

/* MPI's own functions, and those that the program's calls go on to: see routes.h. */
extern INTERNAL any_function library_own[FUNCTION_COUNT], library_next[FUNCTION_COUNT];
/* The wrappers that can do everything, and two lean kinds that jump to those whenever a call is
 * not the usual one: timers (timer.h), and counters (call.h; NULL where there is nothing to count).
 */
extern INTERNAL const any_function entry_wrappers[FUNCTION_COUNT], entry_timers[FUNCTION_COUNT],
    entry_counters[FUNCTION_COUNT];

/* For a name such as "MPI_Send". FUNCTION_COUNT if it is none of ours. */
enum mpi_function function_named(const char *name);
