/* Call sites. Each has a node of its own, beside the function's other sites and named like them,
 * so that the wrappers count into it at no cost and the view merges them by name. A site's entry
 * only points the thread's recent call at that node, and jumps on to the usual wrapper. */
#pragma once

#include "mpi/entry.h"
#include "runtime/thread.h"

/* Frames kept of each site; 0 until a channel asks. */
extern INTERNAL uint32_t site_depth;
extern INTERNAL const any_function entry_sites[FUNCTION_COUNT];
/* Where those go on to. */
extern INTERNAL any_function site_targets[FUNCTION_COUNT];

enum { SITE_ADDRESS_BITS = 48 };

HOT_INLINE uint64_t site_key(enum mpi_function function, uint64_t address) {
    return address + (JOURNAL_SITE_KEY | (uint64_t)function << SITE_ADDRESS_BITS);
}

HOT_INLINE bool site_is_recent(enum mpi_function function, const void *caller) {
    const struct ranktap_thread *thread = thread_locals.thread;
    const struct recent_call *recent = &thread->recent[function];
    return LIKELY(recent->parent == thread->tree.current) && LIKELY(recent->node) &&
           LIKELY(recent->node->record.key == site_key(function, (uintptr_t)caller));
}

/* Returns the wrapper to go on to. `stack` is just above the return address. A site that this does
 * not find goes to the general wrapper, and so to site_find_key. */
any_function site_make_recent(enum mpi_function function, const void *stack);

/* The key of the call's node. Describes a new site in the journal. Preserves errno. */
uint64_t site_find_key(enum mpi_function function, const void *caller, const void *stack);
/* Needs the runtime's lock. */
void site_notice_channel(const struct ranktap_channel *channel);
