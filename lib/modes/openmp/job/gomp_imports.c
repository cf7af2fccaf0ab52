#include "modes/openmp/job/gomp_imports.h"

#include "base/array.h"
#include "job/process/guard.h"
#include "modes/openmp/job/gomp_tasks.h"
#include "modes/openmp/job/gomp_waits.h"
#include "modes/openmp/job/runtimes.h"
#include "modes/openmp/job/tail_calls.h"
#include "os/divert.h"
#include "os/loaded.h"
#include "os/loader_lock.h"

#include <stdlib.h>

struct objects {
    ARRAY(struct dl_phdr_info) all;
};

struct redirection {
    struct dl_phdr_info runtime;
    void *const *starters;
};

static enum gomp_call call_named(const char *name) {
    bool may_be_wrapped =
        has_prefix(name, "GOMP_") || has_prefix(name, "omp_set_l") || has_prefix(name, "__kmpc_f");
    enum gomp_call call = may_be_wrapped ? 0 : GOMP_CALLS;
    while (call < GOMP_CALLS && strcmp(name, gomp_names[call]) != 0)
        call++;
    return call;
}

static bool is_wrapped(const struct dl_phdr_info *object, const char *name, void **slot,
                       const void *unused) {
    (void)object, (void)slot, (void)unused;
    return call_named(name) < GOMP_CALLS;
}

/* Runtimes, and the tools that wrap them, make calls that are not the program's. */
static int list_user(struct dl_phdr_info *object, size_t size, void *context) {
    struct objects *users = context;
    (void)size;
    if (loaded_symbol(object, "GOMP_parallel") || loaded_symbol(object, "GOMP_barrier") ||
        !loaded_visit_undefined(object, is_wrapped, NULL))
        return 0;

    struct dl_phdr_info *user = ARRAY_ADD(users->all);
    if (user)
        *user = *object;
    return 0;
}

/* Whether the loader would send the call to `function`, and not to us or to a tool before us. */
static bool is_bypassing_us(enum gomp_call call, const void *function) {
    struct dl_phdr_info first;
    return loaded_find_definer(gomp_names[call], &first) &&
           (is_openmp_runtime(&first) || loaded_segment(&first, PT_LOAD, function));
}

static void *wrapper_for(const struct redirection *redirection, enum gomp_call call,
                         void *function) {
    if (call < (enum gomp_call)GOMP_WAIT_CALLS)
        return gomp_wait_wrapper(call, function);
    if (call == CALL_FORK)
        return tail_calls_fork_wrapper(function);

    /* An old starter's wrapper needs that of the region's end. */
    bool is_old = call > CALL_parallel_reductions && call < CALL_task;
    void *end = runtime_function(&redirection->runtime, CALL_parallel_end);
    if (is_old && !(end && gomp_wait_wrapper(CALL_parallel_end, end)))
        return NULL;

    return gomp_tasks[call] ? gomp_tasks[call] : redirection->starters[call];
}

static bool redirect_import(const struct dl_phdr_info *object, const char *name, void **slot,
                            const void *context) {
    const struct redirection *redirection = context;
    enum gomp_call call = call_named(name);
    if (call == GOMP_CALLS || !(loaded_segment(object, PT_LOAD, slot)->p_flags & PF_W))
        return false;

    /* Until its first use, an import leads into the object itself. */
    void *function = runtime_function(&redirection->runtime, call), *target = SHARED_LOAD(*slot);
    bool is_unbound = loaded_segment(object, PT_LOAD, target);
    if (!function || !(is_unbound ? is_bypassing_us(call, function) : target == function))
        return false;

    void *wrapper = wrapper_for(redirection, call, function);
    if (wrapper)
        divert_word(object, (uintptr_t *)slot, (uintptr_t)wrapper);
    return false;
}

static void redirect_all(void *const *starters) {
    struct objects users = {0};
    dl_iterate_phdr(list_user, &users);

    for (uint32_t i = 0; i < users.all.count; i++) {
        struct redirection redirection = {.starters = starters};
        if (runtime_find(&users.all.items[i], &redirection.runtime))
            loaded_visit_imports(&users.all.items[i], redirect_import, &redirection);
    }

    free(users.all.items);
}

void gomp_imports_redirect(void *const starters[GOMP_CALLS]) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static unsigned long long loads;
    if (loader_counts_read().loads == SHARED_LOAD(loads))
        return;

    struct guard guard;
    guard_enter(&guard);

    /* No object may be half loaded meanwhile. If one is, the next call tries again. */
    if (loader_lock_take(0)) {
        pthread_mutex_lock(&lock);
        SHARED_STORE(loads, loader_counts_read().loads);
        redirect_all(starters);
        pthread_mutex_unlock(&lock);
        loader_lock_release();
    }

    guard_leave(&guard);
}
