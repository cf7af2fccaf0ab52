/* Call sites. Each has a node of its own, beside the function's other sites and named like them,
 * so that the wrappers count into it at no cost and the view merges them by name. A site's entry
 * only points the thread's recent call at that node, and jumps on to the usual wrapper.
 * While labels are on, a site has a node for each group of communicators. */
#pragma once

#include "job/core/thread.h"
#include "job/mpi/entry.h"
#include "job/mpi/labels.h"

/* Frames kept of each site; 0 until a channel asks. */
extern INTERNAL uint32_t site_depth;
extern INTERNAL const any_function entry_sites[FUNCTION_COUNT];
/* Where those go on to. */
extern INTERNAL any_function site_targets[FUNCTION_COUNT];

enum { SITE_ADDRESS_BITS = 48, SITE_BINDING_FRAMES = 4 };

/* The frames of Fortran's bindings around each function, innermost first: an address that one
 * returns to and, above that, the frame's shape there. Each holds by itself. */
extern INTERNAL uint64_t site_bindings[FUNCTION_COUNT][SITE_BINDING_FRAMES];

HOT_INLINE uint64_t site_key(enum mpi_function function, uint64_t address) {
    return address + (JOURNAL_SITE_KEY | (uint64_t)function << SITE_ADDRESS_BITS);
}

/* What a group changes in the key of a site's node. It leaves the bits above the address alone. */
HOT_INLINE uint64_t site_salt(uint32_t group) { return group * UINT64_C(0x7f4a7c15); }

/* A shape is how many words a frame has. Where the return address is not the last of them, the
 * shape has fewer bits for that, and above them the word that holds it. */
enum {
    SITE_SHAPE_BITS = 64 - SITE_ADDRESS_BITS,
    SITE_SIZE_BITS = CPU_CALLS_PUSH_RETURN ? SITE_SHAPE_BITS : 9
};

/* `caller`, or the program's return address beyond up to `frames` bindings. The caller's frame
 * begins at `stack`. */
HOT_INLINE uintptr_t site_address(enum mpi_function function, const void *caller,
                                  const uintptr_t *stack, int frames) {
    uintptr_t address = (uintptr_t)caller;
    for (int i = 0; i < frames; i++) {
        uint64_t binding = SHARED_LOAD(site_bindings[function][i]);
        if (LIKELY((binding ^ address) << SITE_SHAPE_BITS))
            break;

        uint64_t shape = binding >> SITE_ADDRESS_BITS, words = shape % (1 << SITE_SIZE_BITS);
        address =
            cpu_plain_address(stack[CPU_CALLS_PUSH_RETURN ? words - 1 : shape >> SITE_SIZE_BITS]);
        stack += words;
    }

    return address;
}

HOT_INLINE bool site_guess_in_group(enum mpi_function function, const void *caller,
                                    const void *stack, uint32_t group) {
    struct ranktap_thread *thread = thread_locals.thread;
    if (UNLIKELY(thread->mpi_epoch != SHARED_LOAD(runtime_epoch)))
        return false;

    struct tree *tree = &thread->tree;
    uintptr_t address = site_address(function, caller, stack, 2) ^ site_salt(group);

    /* Calls come in bursts from one site. */
    if (LIKELY(thread->recent[function].parent == tree->current &&
               thread->recent[function].node->record.key == site_key(function, address)))
        return true;

    uint32_t parent = tree_offset(tree, tree->current);
    struct journal_node *node = tree_node(tree, *tree_child_guess(tree, parent, (uint32_t)address));
    if (UNLIKELY(node->record.parent != parent || node->record.key != site_key(function, address)))
        return false;

    SHARED_STORE(thread->recent[function].parent, tree->current);
    SHARED_STORE(thread->recent[function].node, node);
    return true;
}

HOT_INLINE bool site_guess_recent(enum mpi_function function, const void *caller,
                                  const void *stack) {
    return site_guess_in_group(function, caller, stack, 0);
}

/* `guess` is from one of the labels_guess_ functions. */
HOT_INLINE bool site_guess_labelled_recent(enum mpi_function function, const void *caller,
                                           const void *stack, uint64_t guess) {
    if (UNLIKELY(!labels_is_found(guess)))
        return false;

    call_label = (uint32_t)guess;
    return site_guess_in_group(function, caller, stack, LABEL_GROUP(guess));
}

/* For when the guess fails. Returns the wrapper to go on to. A site that this does
 * not find goes to the general wrapper, and so to site_find_key. */
any_function site_make_recent(enum mpi_function function, const void *caller, const void *stack);
any_function site_make_labelled_recent(enum mpi_function function, const void *caller,
                                       const void *stack, uint32_t label);

/* The key of the call's node. Describes a new site in the journal. Preserves errno. */
uint64_t site_find_key(enum mpi_function function, const void *caller, const void *stack);
/* The node that the site of `node`, which is for the group `from`, has for the group `to`. NULL if
 * there is no room for it. Preserves errno. */
struct journal_node *site_sibling(const struct journal_node *node, uint32_t from, uint32_t to);
/* Needs the runtime's lock. */
void site_notice_channel(const struct ranktap_channel *channel);
