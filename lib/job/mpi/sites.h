/* Call sites. Each has a node of its own, beside the function's other sites and named like them,
 * so that the wrappers count into it at no cost and the view merges them by name. A site's entry
 * only points the thread's recent call at that node, and jumps on to the usual wrapper. */
#pragma once

#include "job/core/thread.h"
#include "job/mpi/entry.h"

/* Frames kept of each site; 0 until a channel asks. */
extern INTERNAL uint32_t site_depth;
extern INTERNAL const any_function entry_sites[FUNCTION_COUNT];
/* Where those go on to. */
extern INTERNAL any_function site_targets[FUNCTION_COUNT];

enum { SITE_ADDRESS_BITS = 48, SITE_BINDING_FRAMES = 4 };

/* The frames of Fortran's bindings around each function, innermost first: an address that one
 * returns to and, above that, how many words the frame then has. Each holds by itself. */
extern INTERNAL uint64_t site_bindings[FUNCTION_COUNT][SITE_BINDING_FRAMES];

HOT_INLINE uint64_t site_key(enum mpi_function function, uint64_t address) {
    return address + (JOURNAL_SITE_KEY | (uint64_t)function << SITE_ADDRESS_BITS);
}

/* The return address just below `stack`, or that of the program beyond up to `frames` bindings. */
HOT_INLINE uintptr_t site_address(enum mpi_function function, const uintptr_t *stack, int frames) {
    for (int i = 0; i < frames; i++) {
        uint64_t binding = SHARED_LOAD(site_bindings[function][i]);
        if (LIKELY((binding ^ stack[-1]) << (64 - SITE_ADDRESS_BITS)))
            break;
        stack += binding >> SITE_ADDRESS_BITS;
    }

    return stack[-1];
}

HOT_INLINE bool site_guess_recent(enum mpi_function function, const void *stack) {
    struct ranktap_thread *thread = thread_locals.thread;
    if (UNLIKELY(thread->mpi_epoch != SHARED_LOAD(runtime_epoch)))
        return false;

    struct tree *tree = &thread->tree;
    uintptr_t address = site_address(function, stack, 2);
    uint32_t parent = tree_offset(tree, tree->current);
    struct journal_node *node = tree_node(tree, *tree_child_guess(tree, parent, (uint32_t)address));
    if (UNLIKELY(node->record.parent != parent || node->record.key != site_key(function, address)))
        return false;

    SHARED_STORE(thread->recent[function].parent, tree->current);
    SHARED_STORE(thread->recent[function].node, node);
    return true;
}

/* For when the guess fails. Returns the wrapper to go on to. A site that this does
 * not find goes to the general wrapper, and so to site_find_key. */
any_function site_make_recent(enum mpi_function function, const void *stack);

/* The key of the call's node. Describes a new site in the journal. Preserves errno. */
uint64_t site_find_key(enum mpi_function function, const void *caller, const void *stack);
/* Needs the runtime's lock. */
void site_notice_channel(const struct ranktap_channel *channel);
