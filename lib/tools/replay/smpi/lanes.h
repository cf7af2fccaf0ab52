/* Lanes keep a replay's time in proportion when a member runs far ahead in collectives, as the root
 * of a series of broadcasts can.
 *
 * SMPI keeps an actor's waiting messages in one queue, and each that it takes costs the queue's
 * length. So once a member set has many unfinished collectives, further ones run in another lane:
 * on a set of helpers, which have queues of their own. The algorithms and the routes are the same.
 */
#pragma once

#include "tools/replay/smpi/world.h"

/* Those of one job. */
struct lanes;

/* `first_rank` is the job's, among all jobs' ranks. Call it before the simulation runs. */
struct lanes *lanes_create(const struct job *job, uint32_t first_rank);
/* Runs a member's part in a collective. `operation` is that part, and `communicator` its member
 * set's. */
void lanes_run(struct lanes *lanes, uint32_t operation, MPI_Comm communicator);
