/* What a trace needs beyond the counts: tags, communicators, roots, and which call completed what.
 * Each follows the counting of the same operation, and is handed its bytes. */
#pragma once

#include "job/core/tracer.h"
#include "job/mpi/call.h"
#include "job/mpi/tracked.h"

/* Once on it stays on, and the lean wrappers are not used: requests and communicators must be
 * followed while the trace is paused too. */
extern INTERNAL bool traced_is_on;

/* For a wrapper whose `call` is in scope. The lean ones get no code for it. */
#define IS_TRACED(call) (!(call)->lean && UNLIKELY(SHARED_LOAD(traced_is_on)) && (call)->counts)
#define TRACED_IF(condition, expression) ((condition) ? (expression) : (void)0)
#define TRACED(expression) TRACED_IF(IS_TRACED(call), expression)

/* `request` is NULL for a blocking call. */
void traced_send(int destination, int tag, MPI_Comm comm, uint64_t bytes,
                 const MPI_Request *request);
void traced_receive(MPI_Comm comm, const MPI_Status *status, uint64_t bytes);
/* `root` is ignored where there is none. */
void traced_collective(enum tracer_collective which, MPI_Comm comm, int root, uint64_t bytes_out,
                       uint64_t bytes_in, const MPI_Request *request);
/* Of the `bytes` that a one-sided or file call moved, `incoming` came in. */
void traced_transfer(enum tracer_kind kind, uint64_t bytes, uint64_t incoming);
/* For a blocking call that returned `result`. A truncated message has met its receive, though it
 * counts no bytes; `destination` is that of MPI_Sendrecv's other half, or MPI_PROC_NULL. */
void traced_failure(int result, int destination, int tag, MPI_Comm comm, const MPI_Status *status);

/* These add to the entry that the counting has just made, and post it unless it is persistent. */
void traced_track(enum tracer_kind kind, int partner, int tag, MPI_Comm comm, MPI_Request request);
void traced_track_collective(enum tracer_collective which, MPI_Comm comm, int root,
                             MPI_Request request);
void traced_exchange(int destination, int send_tag, uint64_t bytes, int source, int tag,
                     MPI_Comm comm, MPI_Request request);
/* A matched probe posts the receive. Taking comes before the counting's own. */
void traced_match(bool matched, int source, MPI_Comm comm, const MPI_Message *message,
                  const MPI_Status *status);
void traced_take_match(const MPI_Message *message);
void traced_receive_matched(uint64_t bytes, int result);
void traced_post_matched(MPI_Request request);

/* These set the envelope (envelope.h) of the message that is counted next. `status` is NULL for a
 * request that is being started. */
void traced_set_envelope(MPI_Comm comm, int tag);
void traced_set_request_envelope(const struct tracked *entry, const MPI_Status *status);
void traced_set_matched_envelope(void);

/* Before the call: afterwards another thread may have completed the request. */
void traced_cancel(const MPI_Request *request);
/* For claimed entries. */
void traced_start(struct tracked *entry);
void traced_complete(struct tracked *entry, const MPI_Status *status, int code, uint64_t bytes);
/* Its request is gone. */
void traced_release(struct tracked *entry);

/* `parent` is what all members made it from, in one collective call unless `kind` says otherwise.
 */
enum traced_making { MADE_TOGETHER, MADE_LATER, MADE_BY_GROUP };
void traced_creation(enum traced_making kind, MPI_Comm parent, int tag, MPI_Comm made);
