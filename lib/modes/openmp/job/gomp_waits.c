#include "modes/openmp/job/gomp_waits.h"

#include "job/process/interposing.h"
#include "modes/openmp/job/lock_waits.h"
#include "modes/openmp/job/team.h"

#define EACH_COPY(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
enum { COPY_LIMIT = 8 };

static void *functions[COPY_LIMIT][GOMP_WAIT_CALLS];

/* All have one type, so that one macro can define the wrappers. Only a barrier that can be
 * cancelled has a result, and only some locks have an argument. */
FORWARDING static bool barrier(void *function, void *lock, const void *address) {
    (void)lock;
    if (!team_works_for_gomp())
        return ((bool (*)(void))function)();

    team_pause();
    ((void (*)(void))function)();
    team_pass_barrier(address);
    return false;
}

/* The thread that cancels skips the barrier, so the others stay in its phase. */
FORWARDING static bool cancellable_barrier(void *function, void *lock, const void *address) {
    (void)lock;
    if (!team_works_for_gomp())
        return ((bool (*)(void))function)();

    team_pause();
    bool is_cancelled = ((bool (*)(void))function)();
    if (is_cancelled)
        team_resume();
    else
        team_pass_barrier(address);
    return is_cancelled;
}

FORWARDING static bool wait_for_tasks(void *function, void *lock, const void *address) {
    (void)lock, (void)address;
    if (!team_works_for_gomp())
        return ((bool (*)(void))function)();

    team_pause();
    ((void (*)(void))function)();
    team_resume();
    return false;
}

FORWARDING static bool wait_for_lock(void *function, void *lock, const void *address) {
    if (!team_works_for_gomp() || !lock_wait_begin(address))
        return ((bool (*)(void *))function)(lock);

    ((void (*)(void *))function)(lock);
    lock_wait_end(address);
    return false;
}

FORWARDING static bool old_end(void *function, void *lock, const void *address) {
    (void)lock, (void)address;
    if (team_works_for_gomp())
        team_pause();

    ((void (*)(void))function)();
    team_end();
    return false;
}

#define DEFINE_WRAPPER(name, kind, copy)                                        \
    FORWARDING static bool ranktap_##name##copy(void *lock) {                   \
        return kind(ACQUIRE(functions[copy][CALL_##name]), lock, CPU_CALLER()); \
    }
#define DEFINE_COPY(copy) OMP_WAITS(DEFINE_WRAPPER, copy) GOMP_WAITS(DEFINE_WRAPPER, copy)

EACH_COPY(DEFINE_COPY)

#define WRAPPER(name, kind, copy) (void *)ranktap_##name##copy,
#define WRAPPERS_OF(copy) {OMP_WAITS(WRAPPER, copy) GOMP_WAITS(WRAPPER, copy)},

void *gomp_wait_wrapper(enum gomp_call call, void *function) {
    static void *const wrappers[COPY_LIMIT][GOMP_WAIT_CALLS] = {EACH_COPY(WRAPPERS_OF)};

    for (int copy = 0; copy < COPY_LIMIT; copy++) {
        if (!functions[copy][call])
            PUBLISH(functions[copy][call], function);
        if (functions[copy][call] == function)
            return wrappers[copy][call];
    }

    return NULL;
}
