/* The functions of libgomp that the mode wraps. */
#pragma once

#define FORK_FUNCTION "__kmpc_fork_call"

typedef void gomp_body(void *data);

/* X(NAME, PARAMETERS, ARGUMENTS), for what follows the body, its data and the number of threads. */
#define GOMP_LOOP_RANGE , long start, long end, long step
#define GOMP_CHUNKED_LOOP(X, name) \
    X(name, (GOMP_LOOP_RANGE, long chunk, unsigned flags), (, start, end, step, chunk, flags))
#define GOMP_RUNTIME_LOOP(X, name) \
    X(name, (GOMP_LOOP_RANGE, unsigned flags), (, start, end, step, flags))

/* clang-format off */
/* Each runs a whole region. These are exported, and so is GOMP_parallel_reductions. */
#define GOMP_STARTERS(X) \
    X(parallel, (, unsigned flags), (, flags)) \
    X(parallel_sections, (, unsigned count, unsigned flags), (, count, flags)) \
    GOMP_CHUNKED_LOOP(X, parallel_loop_static) \
    GOMP_CHUNKED_LOOP(X, parallel_loop_dynamic) \
    GOMP_CHUNKED_LOOP(X, parallel_loop_guided) \
    GOMP_CHUNKED_LOOP(X, parallel_loop_nonmonotonic_dynamic) \
    GOMP_CHUNKED_LOOP(X, parallel_loop_nonmonotonic_guided) \
    GOMP_RUNTIME_LOOP(X, parallel_loop_runtime) \
    GOMP_RUNTIME_LOOP(X, parallel_loop_nonmonotonic_runtime) \
    GOMP_RUNTIME_LOOP(X, parallel_loop_maybe_nonmonotonic_runtime)

/* Before gcc 4.9, the program called one of these, then the body, and then GOMP_parallel_end. */
#define GOMP_OLD_STARTERS(X) \
    X(parallel_start, (), ()) \
    X(parallel_sections_start, (, unsigned count), (, count)) \
    X(parallel_loop_static_start, (GOMP_LOOP_RANGE, long chunk), (, start, end, step, chunk)) \
    X(parallel_loop_dynamic_start, (GOMP_LOOP_RANGE, long chunk), (, start, end, step, chunk)) \
    X(parallel_loop_guided_start, (GOMP_LOOP_RANGE, long chunk), (, start, end, step, chunk)) \
    X(parallel_loop_runtime_start, (GOMP_LOOP_RANGE), (, start, end, step))

/* X(NAME, KIND, ...). These have no argument that tells whose call it is. */
#define GOMP_WAITS(X, ...) \
    X(barrier, barrier, __VA_ARGS__) \
    X(loop_end, barrier, __VA_ARGS__) \
    X(sections_end, barrier, __VA_ARGS__) \
    X(barrier_cancel, cancellable_barrier, __VA_ARGS__) \
    X(loop_end_cancel, cancellable_barrier, __VA_ARGS__) \
    X(sections_end_cancel, cancellable_barrier, __VA_ARGS__) \
    X(taskwait, wait_for_tasks, __VA_ARGS__) \
    X(taskgroup_end, wait_for_tasks, __VA_ARGS__) \
    X(critical_start, wait_for_lock, __VA_ARGS__) \
    X(critical_name_start, wait_for_lock, __VA_ARGS__) \
    X(atomic_start, wait_for_lock, __VA_ARGS__) \
    X(ordered_start, wait_for_lock, __VA_ARGS__) \
    X(parallel_end, old_end, __VA_ARGS__)

/* The same, for names that begin with omp_. Nestable locks are left alone, since libgomp has two
 * versions of them that do not mix. */
#define OMP_WAITS(X, ...) \
    X(set_lock, wait_for_lock, __VA_ARGS__) \
    X(set_lock_, wait_for_lock, __VA_ARGS__)

#define GOMP_FUNCTIONS(X) \
    GOMP_WAITS(X, ) GOMP_STARTERS(X) X(parallel_reductions, ) GOMP_OLD_STARTERS(X) \
    X(task, ) X(taskloop, ) X(taskloop_ull, )
/* clang-format on */

#define GOMP_NUMBER(name, ...) CALL_##name,
enum gomp_call {
    OMP_WAITS(GOMP_NUMBER, ) GOMP_FUNCTIONS(GOMP_NUMBER) /* And LLVM's own way to start a region: */
    CALL_FORK,
    GOMP_CALLS,
    CALL_OF_OMPT = GOMP_CALLS
};
enum { GOMP_WAIT_CALLS = CALL_parallel };

#define GOMP_UNWRAP(...) __VA_ARGS__
