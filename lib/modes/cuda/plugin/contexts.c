#include "modes/cuda/plugin/contexts.h"

#include "base/compiler.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { WAIT_LIMIT_SECONDS = 5 };

static CUcontext contexts[64];

/* Held during a wait, so that no capture begins under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t captures;

static bool replace(CUcontext *slot, CUcontext old, CUcontext new) {
    return __atomic_compare_exchange_n(slot, &old, new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void contexts_add(CUcontext context) {
    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        if (!context || SHARED_LOAD(contexts[i]) == context)
            return;
    }

    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        if (replace(&contexts[i], NULL, context))
            return;
    }
}

void contexts_remove(CUcontext context) {
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        replace(&contexts[i], context, NULL);
}

void contexts_begin_capture(void) {
    pthread_mutex_lock(&lock);
    captures++;
    pthread_mutex_unlock(&lock);
}

void contexts_end_capture(void) {
    pthread_mutex_lock(&lock);
    captures -= captures > 0; /* It may have begun before we subscribed. */
    pthread_mutex_unlock(&lock);
}

/* The driver is not linked, so that the plug-in still loads without one, and can say what is
 * missing. */
static void *synchronize_all(void *unused) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return unused;

    __typeof__(&cuCtxPushCurrent) push = dlsym(driver, "cuCtxPushCurrent_v2");
    __typeof__(&cuCtxPopCurrent) pop = dlsym(driver, "cuCtxPopCurrent_v2");
    CUresult (*synchronize)(void) = dlsym(driver, "cuCtxSynchronize");

    for (size_t i = 0; push && pop && synchronize && i < COUNT_OF(contexts); i++) {
        CUcontext context = SHARED_LOAD(contexts[i]);
        if (context && push(context) == CUDA_SUCCESS) {
            synchronize();
            pop(&context);
        }
    }

    dlclose(driver);
    return unused;
}

/* Waits on a thread of its own, with a time limit, because a kernel may be meant to run until the
 * program tells it to stop. While one such thread is stuck, no other is started. */
bool contexts_synchronize(void) {
    static pthread_t waiter;
    static bool waiting;
    sigset_t all, previous;
    struct timespec deadline;

    pthread_mutex_lock(&lock);
    bool is_safe = !captures;
    if (is_safe && (!waiting || pthread_tryjoin_np(waiter, NULL) == 0)) {
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &previous);
        waiting = pthread_create(&waiter, NULL, synchronize_all, NULL) == 0;
        pthread_sigmask(SIG_SETMASK, &previous, NULL);

        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += WAIT_LIMIT_SECONDS;
        waiting = waiting && pthread_timedjoin_np(waiter, NULL, &deadline) != 0;
    }

    pthread_mutex_unlock(&lock);
    return is_safe;
}
