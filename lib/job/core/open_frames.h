/* Finds one of a thread's open frames in constant time, on average, however many there are. A
 * mistyped end in a loop leaves one more open at each step. */
#pragma once

#include "job/core/thread.h"

/* The innermost open frame with this name or, if `name` is NULL, of this attribute; or NULL. MPI
 * calls and frameworks' phases never match, and an (overflow) region always does. Safe in a signal
 * handler. */
struct journal_node *open_frames_find(struct ranktap_thread *thread, const char *name,
                                      const char *attribute);
/* Whether that frame would match. */
bool open_frames_match(const struct journal_node *node, const char *name, const char *attribute);

/* Whether the calling thread's innermost frame is an MPI call. */
static inline bool open_frames_end_in_mpi(void) {
    const struct journal_node *frame = thread_locals.thread->tree.current;
    return frame && frame->record.type == JOURNAL_MPI_CALL;
}
