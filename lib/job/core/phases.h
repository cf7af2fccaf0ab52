/* The phases that a framework names, such as Kokkos's kernels or PETSc's events, as regions.
 *
 * Unlike the program's own regions, they promise nothing. They may overlap each other and those
 * regions, end without having begun, or never end, and none of that is worth a warning. Phases
 * that begin inside an MPI call are left out.
 *
 * These are for any thread, and preserve errno. A mode tests phases_are_wanted before a begin. */
#pragma once

#include "job/core/phase_names.h"
#include "job/core/phase_sources.h"

/* `group` is any number that the mode needs to find the visit again, such as the address of the
 * stack of ranges that it was pushed on. PHASE_NONE only holds a place there. */
void phases_begin(uint32_t phase, uintptr_t group);
/* The same, but a visit inside one of the same phase and group is not recorded. */
void phases_begin_outermost(uint32_t phase, uintptr_t group);
/* A visit that is not recorded itself, but hides those inside it from phases_begin_outermost. */
void phases_begin_hidden(uint32_t phase, uintptr_t group);

/* End the thread's innermost visit of that phase, or in that group. */
void phases_end(uint32_t phase);
void phases_end_in(uintptr_t group);

/* For a range that is known by a number, and may be ended by another thread. The thread that began
 * it can only notice that later, so the phase is not recorded again. */
void phases_begin_span(uint32_t phase, uint64_t id);
void phases_end_span(uint64_t id);
