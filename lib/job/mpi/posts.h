/* Takes back the bytes of an operation that was counted when it was posted, and failed later.
 *
 * That needs a record of each post. While MPI's errors are fatal, which is the default, none is
 * made. Afterwards the calls that post go through their general wrappers, which make it. */
#pragma once

#include "job/mpi/call.h"
#include "job/mpi/tracked.h"

/* Once on, it stays on. */
extern INTERNAL bool posts_are_remembered;

/* For a wrapper whose `call` is in scope. The lean ones get no code for it. */
#define REMEMBERS_POSTS(call) (!(call)->lean && UNLIKELY(SHARED_LOAD(posts_are_remembered)))

/* Each follows the counting of the same operation into `node`, and its tracing. */
void posts_remember_send(const struct journal_node *node, int destination, MPI_Comm comm,
                         uint64_t bytes, MPI_Request request);
void posts_remember_collective(const struct journal_node *node, uint64_t bytes_out,
                               uint64_t bytes_in, MPI_Request request);
/* Of the `bytes`, `incoming` came in. */
void posts_remember_one_sided(const struct journal_node *node, int target, uint64_t bytes,
                              uint64_t incoming, MPI_Request request);
/* For a persistent request's claimed entry. */
void posts_remember_start(const struct journal_node *node, struct tracked *entry);

/* For the claimed entry of a request that has failed. */
void posts_take_back(struct tracked *entry);
