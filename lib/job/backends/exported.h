/* The MPI_ symbols of the shared library. Each is one jump through a table, which the chosen back
 * end fills.
 *
 * Only functions that every MPI has are exported: see exported.txt. A program may test a weak
 * symbol to learn what its MPI can do, as mpi4py does, and must not find ours. Calls of the other
 * functions are led to us once the MPI is known (job/mpi/redirect.h). */
#pragma once

#include "job/backends/caller.h"

/* Whether the loader leads calls of it to us. In libranktap.a the back end exports all by itself.
 */
bool exported_has(const char *name);
/* Does nothing for a function that is not exported. */
void exported_set_target(const char *name, any_function target);

/* For the generated entries. The names are sorted. */
extern INTERNAL const char *const exported_names[];
extern INTERNAL any_function exported_targets[];
extern INTERNAL const size_t exported_count;
any_function exported_choose_target(size_t number);
