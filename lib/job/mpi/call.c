#include "job/mpi/call.h"

#include "base/text.h"
#include "job/core/next_wait.h"
#include "job/core/thread_stream.h"
#include "job/mpi/imports.h"
#include "job/mpi/sites.h"

bool call_counts_traffic;

/* Whether a call made inside the MPI call `outer` is MPI's own, and not a callback's. The answer
 * for each caller is looked up once. */
static bool is_mpi_itself(const void *caller, enum mpi_function function, const char *outer) {
    static struct map known;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uint64_t key = (uintptr_t)caller * FUNCTION_COUNT + function;

    pthread_mutex_lock(&lock);
    uint32_t origin = map_find(&known, key);
    pthread_mutex_unlock(&lock);

    if (origin == MAP_NONE) {
        origin = imports_origin(caller, function_names[function]);
        pthread_mutex_lock(&lock);
        bool remembered = map_add(&known, key, origin);
        pthread_mutex_unlock(&lock);
        (void)remembered;
    }

    /* A callback that ends in a call returns straight into MPI, which never calls the very function
     * that it is in. */
    if (strcmp(outer, function_names[function]) == 0)
        return false;

    /* Linked into the program, MPI cannot be told from it; only its I/O layer calls itself. */
    if (origin == ORIGIN_EITHER)
        return has_prefix(outer, "MPI_File_");
    return origin == ORIGIN_MPI;
}

/* Finds the call's node without a lock, if it exists already. */
static bool make_recent(struct ranktap_thread *thread, enum mpi_function function) {
    struct tree *tree = &thread->tree;
    if (thread->mpi_epoch != SHARED_LOAD(runtime_epoch))
        return false;

    if (tree->current->record.type == JOURNAL_ANCHOR)
        frames_follow_lead(tree);
    if (tree->current->record.needs_slow_path && !thread_is_at_anchor(tree))
        return false;

    uint32_t parent = tree_offset(tree, tree->current);
    struct journal_node *node = tree_find(tree, parent, function);
    if (!node)
        return false;

    *tree_child_guess(tree, parent, function) = tree_offset(tree, node);
    timer_remember(thread, function, node);
    return true;
}

OUT_OF_LINE static struct journal_node *begin_unready(enum mpi_function function,
                                                      const void *caller, const void *stack) {
    struct ranktap_thread *thread = thread_locals.thread;
    if (make_recent(thread, function))
        return timer_start(function, stack);

    thread = thread_current();
    if (!thread || !handles_attach(thread))
        return NULL;

    if (thread->tree.current->record.type == JOURNAL_MPI_CALL) {
        int saved_errno = errno;

        /* The stack shows a call that an exception or a longjmp left without returning. */
        bool left = (uintptr_t)stack >= (uintptr_t)thread->call_stack;
        bool internal = !left && is_mpi_itself(caller, function, thread->tree.current->name);

        errno = saved_errno;
        if (internal)
            return NULL;

        while (left && thread->tree.current->record.type == JOURNAL_MPI_CALL)
            marks_leave_call(thread);
    }

    if (!frames_in_callback(thread))
        thread->call_stack = stack;

    uint64_t key = SHARED_LOAD(site_depth) ? site_find_key(function, caller, stack) : function;
    struct journal_node *node = frames_enter_call(thread, key, function_names[function]);
    if (node)
        next_wait_notice_call(thread, function, node);
    return node;
}

OUT_OF_LINE static struct journal_node *begin_traced(enum mpi_function function, const void *caller,
                                                     const void *stack) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct tree *tree = &thread->tree;
    if (UNLIKELY(tree->current->record.needs_slow_path))
        return begin_unready(function, caller, stack);

    bool has_sites = SHARED_LOAD(site_depth);
    uint64_t key = has_sites ? site_find_key(function, caller, stack) : function;
    struct journal_node *node = tree_find(tree, tree_offset(tree, tree->current), key);

    thread->call_stack = stack;
    if (UNLIKELY(!node) || !thread_stream_enter_quickly(thread, node))
        return begin_unready(function, caller, stack);

    if (has_sites)
        next_wait_notice_call(thread, function, node);
    return node;
}

/* Many calls come here only because no bytes are counted, or for a trace, so the rare work stands
 * apart. */
struct journal_node *call_begin_slowly(enum mpi_function function, const void *caller,
                                       const void *stack) {
    if (timer_is_ready(function))
        return timer_start(function, stack);
    if (thread_stream_is_quick(thread_locals.thread))
        return begin_traced(function, caller, stack);
    return begin_unready(function, caller, stack);
}
