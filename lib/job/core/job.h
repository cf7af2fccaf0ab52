/* What the runtime needs of MPI. lib/mpi defines these, so that nothing here includes mpi.h. */
#pragma once

#include "modes/trace/tracer.h"
#include "profile/profile.h"

struct ranktap_channel;

/* Switches on the wrappers that a new channel needs, and finds an MPI that started before it.
 * Needs the runtime's lock. */
void job_notice_channel(const struct ranktap_channel *opened);
/* For a process that will profile: lets us see the calls of MPI's Fortran bindings. */
void redirect_fortran_imports(void);
/* Whether MPI_Init can be expected, and whether it has been called. */
bool mpi_init_expected(void);
bool job_mpi_has_run(void);

/* Collective, like all that it leads to; must be used without the lock. */
extern INTERNAL const struct tracer_team job_team;

enum job_meeting {
    JOB_ALL_MET,
    JOB_SOME_MET,          /* All that have ranktap and a config. */
    JOB_OTHERS_MAY_COME,   /* Later, or never. */
    JOB_OTHERS_HAVE_ENDED, /* They are in MPI_Finalize. */
};

/* The rest are collective, and must be called without the lock. */

/* Begins the merge of a channel. What follows is among the ranks that met. */
enum job_meeting job_meet(const struct ranktap_channel *channel);
/* Whether this rank is the lowest of them, their leader. Not collective. */
bool job_leads(void);
/* Merges all ranks' profiles into the leader's. `*profile` may be NULL; it becomes NULL on a rank
 * that could not merge all that it was sent. */
void job_gather(struct profile **profile);
/* Gives every rank a copy of the leader's profile, in place of its own; NULL where that fails. */
void job_spread(struct profile **profile);
/* Returns the leader's `outcome`. */
bool job_share(bool outcome);
