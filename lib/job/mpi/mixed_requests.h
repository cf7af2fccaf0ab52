/* A call such as MPI_Waitall whose requests belong to several communicators. It runs in the node of
 * the first one's, and only in the general wrapper. Each request's bytes go to the node of its own
 * communicator, and the call's time is shared evenly among the requests that it completed; if it
 * completed none, among all. Those nodes are siblings of one name, so no other total changes.
 *
 * All of these preserve errno. */
#pragma once

#include "job/mpi/call.h"
#include "job/mpi/labels.h"

#define HAS_MIXED_REQUESTS(call) \
    (!(call)->lean && UNLIKELY(call_label & LABEL_MIXED) && (call)->counts)

/* Before MPI has the requests. */
void mixed_requests_begin(struct journal_node *node, int count, const MPI_Request *requests);
/* For a request that is completed or started: the offset of its node, or 0 for the call's own. */
uint32_t mixed_requests_node_of(const struct journal_node *node, int index);
/* After the call has ended. */
void mixed_requests_end(const struct journal_node *node);
