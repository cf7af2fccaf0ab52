/* The stacks in a run's journals. Equal ones are kept once, and named only when they are shown. */
#pragma once

#include "journal/contents.h"
#include "modes/hangs/stack_text.h"

#define STACK_NONE UINT32_MAX

/* Start from {0}. */
struct stack_store {
    ARRAY(struct kept_stack) all;
    struct map index;
    struct arena strings;
    bool failed;
};

/* Each returns the stack's number, or STACK_NONE. */

/* The latest sample of the lead thread. */
uint32_t stack_store_add(struct stack_store *store, const struct journal_contents *contents,
                         uint32_t channel);
/* The latest of another thread, if that was busy at the same time. */
uint32_t stack_store_add_worker(struct stack_store *store, const struct journal_contents *contents,
                                uint32_t channel);
/* The callers of an MPI call that the lead thread is in. */
uint32_t stack_store_add_call(struct stack_store *store, const struct journal_contents *contents,
                              uint32_t channel, const struct journal_node *call);
uint32_t stack_store_add_codes(struct stack_store *store, const struct journal_contents *contents,
                               uint32_t channel, const uint64_t *codes, uint32_t depth);

/* Never NULL, and empty for STACK_NONE. Valid until a stack is added. */
const struct named_stack *stack_store_name(struct stack_store *store, uint32_t number);
void stack_store_free(struct stack_store *store);
