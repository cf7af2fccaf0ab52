/* Each thread's recording state. Only its own thread uses it. */
#pragma once

#include "job/core/coarse_clock.h"
#include "job/core/runtime.h"
#include "journal/tree.h"

#include <ranktap/mode.h>

#define THREAD_NEVER_FAST UINT32_MAX
#define THREAD_SEEKS_WAIT (UINT32_MAX - 1) /* An `mpi_epoch` for a while: see next_wait.h. */
enum { THREAD_FUNCTION_LIMIT = 1024 };

/* Further bits of a region's `needs_slow_path`. Modes may lock and allocate, so they are not told
 * of a visit from a signal handler. Looking for a handler is slow, so it is done only at regions
 * whose first visit came from one. */
enum { NODE_MADE_IN_HANDLER = 2, NODE_VISIT_SKIPS_MODES = 4 };

/* One instance of a mode, on this thread. */
struct mode_slot {
    struct ranktap_scope scope;
    const struct ranktap_mode *mode;
    struct mode_instance *instance;
    unsigned watched;
    bool active, ignores_messages;
    bool traced;         /* Its counters go in the thread's trace. */
    uint64_t counters[]; /* Their latest readings. */
};

struct ranktap_thread {
    /* Equal to runtime_epoch while regions, or MPI calls, may take their fast paths. */
    uint32_t region_epoch, mpi_epoch;
    struct tree tree;
    const void *call_stack;  /* The stack frame of the outermost open MPI wrapper. */
    struct handles *handles; /* See job/mpi/handles.h. Passes to the next thread with the tree. */
    uint64_t posted_bytes;   /* Of the transfers that it has started since it last completed any. */

    ARRAY(struct mode_slot *) listeners; /* The active slots that want messages now. */
    ARRAY(struct mode_slot *) slots;
    uint32_t epoch;
    unsigned watched; /* The kinds of frame that any active slot watches. */
    struct ranktap_thread *next_spare, *older;
    pid_t id; /* 0 once its thread has ended. */
    /* For each MPI function, where it was last called. Calls come in bursts from one region.
     * `parent` is NULL where the next call must look again. */
    struct recent_call {
        struct journal_node *parent, *node;
    } recent[THREAD_FUNCTION_LIMIT];
    struct open_frames *open_frames;    /* NULL until it is needed. */
    struct stream *stream;              /* Its part of the trace, while that is recording. */
    const struct tracer_events *tracer; /* What fills that stream. */
    uint32_t frame_epoch;               /* Like region_epoch, for the frames that modes open. */
    uint32_t stream_epoch;              /* The same, for thread_stream_is_quick. */

    /* The slot that has quick hooks, and the kinds of frame that it alone watches. */
    struct mode_slot *quick_slot;
    struct quick_hooks quick_hooks;
    unsigned quick_kinds;
};

struct thread_locals {
    struct ranktap_thread *thread; /* Never NULL: at first, one that fails every fast test. */
};

extern INTERNAL THREAD_LOCAL struct thread_locals thread_locals;

extern INTERNAL struct ranktap_thread *thread_lead;

/* Whether the node is a region or a call, and not a root or an anchor. */
HOT_INLINE bool node_is_frame(const struct journal_node *node) {
    return node->record.type < JOURNAL_ROOT;
}

/* The offset of the node that the lead thread is in, or 0. */
HOT_INLINE uint32_t thread_lead_position(void) {
    const struct ranktap_thread *lead = ACQUIRE(thread_lead);
    const struct journal_node *node = lead ? SHARED_LOAD(lead->tree.current) : NULL;
    return node ? tree_offset(&lead->tree, node) : 0;
}

/* Whether a worker is outside its regions, and still hangs from where the lead thread is. */
HOT_INLINE bool thread_is_at_anchor(const struct tree *tree) {
    return tree->current->record.key == TREE_ANCHOR_KEY(thread_lead_position());
}

/* A tree that no thread is attached to, or NULL. */
struct ranktap_thread *thread_make(void);
/* These three need the runtime's lock. A thread attaches at its first record; see epoch.h. */
struct ranktap_thread *thread_attach(void);
void thread_detach(struct ranktap_thread *thread);
/* Makes it the thread that the run's time is taken on. */
void thread_set_lead(struct ranktap_thread *thread);

bool thread_is_attached(void);
void thread_close_fast_paths(struct ranktap_thread *thread);
/* Another thread's state, or NULL if it has never recorded. States are never freed. */
const struct ranktap_thread *thread_with_id(pid_t id);
/* In a forked child. */
void thread_forget(void);

/* A metric's handle is its number and these flags, so adding a value needs no look-up. */
enum { METRIC_BY_SIZE = 1 << 30, METRIC_BY_PEER = 1 << 29, METRIC_NUMBER = (1 << 22) - 1 };

HOT_INLINE uint32_t thread_metric_handle(uint32_t number, unsigned keep) {
    if (keep & RANKTAP_KEEP_SIZES)
        number |= METRIC_BY_SIZE;
    if (keep & (RANKTAP_KEEP_PEERS | RANKTAP_KEEP_MATRIX | RANKTAP_KEEP_BY_PEER))
        number |= METRIC_BY_PEER;
    return number;
}

HOT_INLINE uint32_t thread_size_class(uint64_t value) {
    return 63 - (uint32_t)__builtin_clzll(value << 1 | 1); /* No branch; sizes stay under 2^63. */
}

/* The key of the total that a value with no peer goes in. */
HOT_INLINE uint64_t thread_value_key(uint32_t metric, uint64_t value) {
    uint32_t size_class = metric & METRIC_BY_SIZE ? thread_size_class(value) : 0;
    return JOURNAL_VALUE_KEY(metric & METRIC_NUMBER, size_class, RANKTAP_NO_PEER);
}

/* Finds or adds a total, and makes it the guess for next time. NULL if there is no room. */
struct journal_value *thread_find_value(struct ranktap_thread *thread, uint32_t node, uint64_t key);
void thread_add_slowly(struct ranktap_thread *thread, uint32_t node, uint64_t key, uint64_t value);

HOT_INLINE void thread_add_to(struct ranktap_thread *thread, uint32_t node, uint32_t metric,
                              uint32_t size_class, int peer, uint64_t value) {
    uint64_t key = JOURNAL_VALUE_KEY(metric, size_class, peer);
    struct journal_value *total =
        (struct journal_value *)(thread->tree.base +
                                 *tree_value_guess(&thread->tree, node, metric, size_class, peer));
    if (LIKELY(total->record.parent == node && total->record.key == key))
        tree_add_value(total, value);
    else
        thread_add_slowly(thread, node, key, value);
}

HOT_INLINE void thread_add_value(struct ranktap_thread *thread, uint32_t node, uint32_t metric,
                                 int peer, uint64_t value) {
    uint32_t size_class = metric & METRIC_BY_SIZE ? thread_size_class(value) : 0;
    thread_add_to(thread, node, metric & METRIC_NUMBER, size_class,
                  metric & METRIC_BY_PEER ? peer : RANKTAP_NO_PEER, value);
}

/* Runs the message hooks. */
void thread_report_message(struct ranktap_thread *thread, const struct ranktap_message *message);
void thread_report_failure(struct ranktap_thread *thread, const struct ranktap_failure *failure,
                           bool is_own);
/* After a slot's `ignores_messages` or `active` has changed. */
void thread_list_listeners(struct ranktap_thread *thread);
