/* Helpers: actors that run collectives in place of a member set's members, each on its member's
 * host. A set of them is one more instance of SMPI. Handing over takes no simulated time. */
#pragma once

#include "tools/replay/smpi/world.h"

struct helper;

/* Runs on a helper. `task` is what helper_queue was given. */
typedef void helper_work(void *context, uint32_t task, MPI_Comm communicator);

/* Starts a helper for each member. `first_rank` is the job's, among all jobs' ranks. */
struct helper **helpers_start(const struct job *job, uint32_t first_rank, uint32_t member_set,
                              helper_work *work, void *context);
/* Waits until a new helper can be sent messages. Needed once the simulation is under way. */
void helper_await_start(struct helper *helper);

/* Tasks run in the order given. Returns a ticket for helper_await. */
uint64_t helper_queue(struct helper *helper, uint32_t task);
void helper_await(struct helper *helper, uint64_t ticket);
