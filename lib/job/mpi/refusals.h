/* MPICH 5 reports success for a call that it has refused, once the program's own error handler has
 * returned. So that handler is called through one of ours, which notes the call as refused. */
#pragma once

#include "job/core/thread.h"
#include "job/mpi/entry.h"

/* Once on, it stays on. Only the general wrappers look for refusals. */
extern INTERNAL bool refusals_are_hidden;

struct refusal {
    const struct journal_node *node;
    uint64_t calls; /* Tells that call from the node's later ones. */
};

extern INTERNAL THREAD_LOCAL struct refusal refusal_of_thread;

/* `node` is that of the open call. */
HOT_INLINE bool refusals_include(const struct journal_node *node) {
    return UNLIKELY(refusal_of_thread.node == node) && refusal_of_thread.calls == node->calls;
}

/* What to give MPI in place of the program's handler. */
any_function refusals_watch(any_function handler);
