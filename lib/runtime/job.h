/* What the runtime needs of MPI. lib/mpi defines these, so that nothing here includes mpi.h. */
#pragma once

#include "profile/profile.h"
#include "tracer/tracer.h"

struct ranktap_channel;

/* Switches on the wrappers that a new channel needs, and finds an MPI that started before it.
 * Needs the runtime's lock. */
void job_notice_channel(const struct ranktap_channel *opened);
/* For a process that will profile: lets us see the calls of MPI's Fortran bindings. */
void job_catch_fortran(void);
/* Whether MPI_Init can be expected, and whether it has been called. */
bool job_mpi_is_in_sight(void);
bool job_mpi_has_run(void);

/* Collective, like all that it leads to; must be used without the lock. */
extern INTERNAL const struct tracer_team job_team;

/* These four are collective, and must be called without the lock.
 * Begins a merge. Returns false if a manager's flush finds other ranks in MPI_Finalize already;
 * those, which come `at_end`, wait for all. */
bool job_meet(bool at_end);
/* Merges all ranks' profiles into rank 0's. `*profile` may be NULL; it becomes NULL on a rank that
 * could not merge all that it was sent. */
void job_gather(struct profile **profile);
/* Gives every rank a copy of rank 0's profile, in place of its own; NULL where that fails. */
void job_spread(struct profile **profile);
/* Returns rank 0's `outcome`. */
bool job_share(bool outcome);
