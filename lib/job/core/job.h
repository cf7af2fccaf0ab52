/* All that the lower layers need of those above them: the session's start, and MPI.
 * lib/job/backends/ops.c fills the table in, so nothing outside lib/job/mpi includes mpi.h. */
#pragma once

#include "job/core/channel.h"

enum job_meeting {
    JOB_ALL_MET,
    JOB_SOME_MET,          /* All that have ranktap and a config. */
    JOB_OTHERS_MAY_COME,   /* Later, or never. */
    JOB_OTHERS_HAVE_ENDED, /* They are in MPI_Finalize. */
};

struct job_ops {
    /* These two need the runtime's lock. */

    /* Starts the environment's config, the first time. */
    void (*configure)(void);
    /* Switches on the wrappers that a new channel needs, and finds an MPI that started before it.
     */
    void (*notice_channel)(const struct ranktap_channel *opened);

    /* For a process that will profile: lets us see the calls of MPI's Fortran bindings. */
    void (*redirect_fortran_imports)(void);
    /* Whether MPI_Init can be expected, and whether it has been called. */
    bool (*mpi_init_expected)(void);
    bool (*mpi_has_run)(void);

    /* The rest are collective, and must be called without the lock. */

    /* Begins the merge of a channel. What follows is among the ranks that met. */
    enum job_meeting (*meet)(const struct ranktap_channel *channel);
    /* Whether this rank is the lowest of them, their leader. Not collective. */
    bool (*leads)(void);
    /* Merges all ranks' profiles into the leader's. `*profile` may be NULL; it becomes NULL on a
     * rank that could not merge all that it was sent. */
    void (*gather)(struct profile **profile);
    /* Gives every rank a copy of the leader's profile, in place of its own; NULL where that fails.
     */
    void (*spread)(struct profile **profile);
    /* Returns the leader's `outcome`. */
    bool (*share)(bool outcome);
    /* For a mode's own messages. */
    const struct tracer_participants *(*participants)(void);
};

extern INTERNAL const struct job_ops job_ops;
