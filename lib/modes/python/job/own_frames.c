#include "modes/python/job/own_frames.h"

#include "job/core/runtime.h"
#include "modes/python/job/interpreter.h"
#include "os/tasks.h"

#include <time.h>
#include <unistd.h>

static bool workers_permit_is_taken = true, workers_are_stopped;

static bool take_workers_permit(void) {
    return !__atomic_test_and_set(&workers_permit_is_taken, __ATOMIC_ACQUIRE);
}

pid_t own_frames_thread(void) {
    static THREAD_LOCAL pid_t id; /* A forked child records nothing, so this is never stale. */
    if (!id)
        id = thread_id();
    return id;
}

enum frames_permit own_frames_take_permit(void) {
    static pid_t main_thread;
    if (!SHARED_LOAD(main_thread))
        SHARED_STORE(main_thread, getpid());

    if (!python_is_loaded() || !python.is_running())
        return PERMIT_NONE;
    if (own_frames_thread() == SHARED_LOAD(main_thread))
        return PERMIT_MAIN;
    return !SHARED_LOAD(workers_are_stopped) && take_workers_permit() ? PERMIT_WORKER : PERMIT_NONE;
}

void own_frames_return_permit(enum frames_permit permit) {
    if (permit == PERMIT_WORKER)
        own_frames_allow_workers();
}

void own_frames_allow_workers(void) { __atomic_clear(&workers_permit_is_taken, __ATOMIC_RELEASE); }

/* A worker that was cancelled, or was left behind by a fork, never returns the permit. */
void own_frames_stop_workers(void) {
    enum { PAUSE_NS = 100000, PAUSES = 10000 };
    SHARED_STORE(workers_are_stopped, true);

    for (int i = 0; i < PAUSES && !runtime.forked && !take_workers_permit(); i++)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}
