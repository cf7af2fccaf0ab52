/* The few functions of libc that sampling must stand in front of. The static library lacks them.
 *
 * A signal with a handler ends a sleep or a poll early, whatever SA_RESTART says. So ours is
 * blocked for the length of the call, which leaves time-outs, cancellation and the program's own
 * signals as they were. It arrives afterwards, and stands for all the periods that have passed. */
#undef _FORTIFY_SOURCE
#include "runtime/sampler.h"

#include "base/unwind.h"
#include "runtime/runtime.h"

#if UNWIND_WORKS

#include <aio.h>
#include <dlfcn.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <threads.h>
#include <unistd.h>

/* What _FORTIFY_SOURCE turns poll and ppoll into. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __poll_chk(struct pollfd *files, nfds_t count, int ms, size_t bytes);
int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *time,
                const sigset_t *mask, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The result, the name, the parameters, and the arguments while sampling and otherwise. */
/* clang-format off */
#define PLAIN(X, type, name, parameters, arguments) X(type, name, parameters, arguments, arguments)
#define WAITS(X) \
    PLAIN(X, unsigned, sleep, (unsigned a), (a)) \
    PLAIN(X, int, usleep, (useconds_t a), (a)) \
    PLAIN(X, int, nanosleep, (const struct timespec *a, struct timespec *b), (a, b)) \
    PLAIN(X, int, clock_nanosleep, (clockid_t a, int b, const struct timespec *c, struct timespec *d), (a, b, c, d)) \
    PLAIN(X, int, pause, (void), ()) \
    PLAIN(X, int, select, (int a, fd_set *b, fd_set *c, fd_set *d, struct timeval *e), (a, b, c, d, e)) \
    PLAIN(X, int, sem_timedwait, (sem_t *a, const struct timespec *b), (a, b)) \
    PLAIN(X, int, sem_clockwait, (sem_t *a, clockid_t b, const struct timespec *c), (a, b, c)) \
    PLAIN(X, int, thrd_sleep, (const struct timespec *a, struct timespec *b), (a, b)) \
    PLAIN(X, int, semop, (int a, struct sembuf *b, size_t c), (a, b, c)) \
    PLAIN(X, int, semtimedop, (int a, struct sembuf *b, size_t c, const struct timespec *d), (a, b, c, d)) \
    PLAIN(X, int, msgsnd, (int a, const void *b, size_t c, int d), (a, b, c, d)) \
    PLAIN(X, ssize_t, msgrcv, (int a, void *b, size_t c, long d, int e), (a, b, c, d, e)) \
    PLAIN(X, int, aio_suspend, (const struct aiocb *const a[], int b, const struct timespec *c), (a, b, c)) \
    PLAIN(X, int, aio_suspend64, (const struct aiocb64 *const a[], int b, const struct timespec *c), (a, b, c)) \
    X(int, epoll_pwait2, (int a, struct epoll_event *b, int c, const struct timespec *d, const sigset_t *e), (a, b, c, d, WITH(e)), (a, b, c, d, e)) \
    PLAIN(X, int, __poll_chk, (struct pollfd *a, nfds_t b, int c, size_t d), (a, b, c, d)) \
    X(int, ppoll, (struct pollfd *a, nfds_t b, const struct timespec *c, const sigset_t *d), (a, b, c, WITH(d)), (a, b, c, d)) \
    X(int, __ppoll_chk, (struct pollfd *a, nfds_t b, const struct timespec *c, const sigset_t *d, size_t e), (a, b, c, WITH(d), e), (a, b, c, d, e)) \
    X(int, pselect, (int a, fd_set *b, fd_set *c, fd_set *d, const struct timespec *e, const sigset_t *f), (a, b, c, d, e, WITH(f)), (a, b, c, d, e, f)) \
    X(int, epoll_pwait, (int a, struct epoll_event *b, int c, int d, const sigset_t *e), (a, b, c, d, WITH(e)), (a, b, c, d, e)) \
    X(int, sigsuspend, (const sigset_t *a), (WITH(a)), (a)) \
    X(int, sigwait, (const sigset_t *a, int *b), (WITHOUT(a), b), (a, b)) \
    X(int, sigwaitinfo, (const sigset_t *a, siginfo_t *b), (WITHOUT(a), b), (a, b)) \
    X(int, sigtimedwait, (const sigset_t *a, siginfo_t *b, const struct timespec *c), (WITHOUT(a), b, c), (a, b, c))
/* MPI's progress loops call these without a time-out `ms`, too often to block the signal. */
#define POLLS(X) \
    PLAIN(X, int, poll, (struct pollfd *a, nfds_t b, int ms), (a, b, ms)) \
    PLAIN(X, int, epoll_wait, (int a, struct epoll_event *b, int c, int ms), (a, b, c, ms))
#define ALL(X) WAITS(X) POLLS(X) X(, pthread_create, , , ) X(, thrd_create, , , )
/* clang-format on */

#define DECLARE(type, name, ...) static void *next_##name;
ALL(DECLARE)

/* dlsym is not safe in the program's signal handlers, where sleep and poll are. */
__attribute__((constructor)) static void find_all(void) {
#define FIND(type, name, ...) SHARED_STORE(next_##name, dlsym(RTLD_NEXT, #name));
    int saved_errno = errno;
    ALL(FIND)
    /* Loaded after libc, we are called only by ourselves. */
    if (!next_pthread_create) {
#define FIND_FIRST(type, name, ...) SHARED_STORE(next_##name, dlsym(RTLD_DEFAULT, #name));
        ALL(FIND_FIRST)
        dlerror();
    }
    errno = saved_errno;
}

/* Another library's constructor may run before ours. */
#define NEXT(name) \
    ((__typeof__(&(name)))(SHARED_LOAD(next_##name) ?: (find_all(), SHARED_LOAD(next_##name))))

static bool is_sampling(void) { return SHARED_LOAD(sampler_running) && !runtime.forked; }

bool libc_wrappers_in_force(void) {
    Dl_info found, self;
    /* A sanitizer's wrapper comes first and calls ours. */
    return dladdr(dlsym(RTLD_DEFAULT, "nanosleep"), &found) && dladdr(&next_nanosleep, &self) &&
           (found.dli_fbase == self.dli_fbase ||
            dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace"));
}

static const sigset_t *changed(const sigset_t *given, int (*change)(sigset_t *, int),
                               sigset_t *copy) {
    if (!given)
        return NULL;
    *copy = *given;
    change(copy, SAMPLER_SIGNAL);
    return copy;
}

#define WITH(mask) changed(mask, sigaddset, &(sigset_t){0})
#define WITHOUT(mask) changed(mask, sigdelset, &(sigset_t){0})

/* Returns whether it was blocked before. */
static bool change_mask(int how) {
    sigset_t ours, before;
    sigemptyset(&ours);
    sigaddset(&ours, SAMPLER_SIGNAL);
    pthread_sigmask(how, &ours, &before);
    return sigismember(&before, SAMPLER_SIGNAL);
}

/* The sample that arrives here ends at the wrapper, which is named like the call. */
HOT_INLINE void unblock(void) {
    char in_this_frame;
    sampler_floor = (uintptr_t)&in_this_frame;
    change_mask(SIG_UNBLOCK);
    sampler_floor = 0;
}

#define CALL_BLOCKED(result, call)                 \
    do {                                           \
        bool was_blocked = change_mask(SIG_BLOCK); \
        (result) = (call);                         \
        if (!was_blocked)                          \
            unblock();                             \
    } while (0)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_WAIT(type, name, parameters, guarded, arguments) \
    EXPORT type name parameters {                               \
        if (!is_sampling())                                     \
            return NEXT(name) arguments;                        \
        type result;                                            \
        CALL_BLOCKED(result, NEXT(name) guarded);               \
        return result;                                          \
    }

/* Without a time-out, trying again is as if the signal had come a moment before the call. */
#define DEFINE_POLL(type, name, parameters, guarded, arguments)           \
    EXPORT type name parameters {                                         \
        if (!is_sampling())                                               \
            return NEXT(name) arguments;                                  \
        int saved_errno = errno, result = ms ? -1 : NEXT(name) arguments; \
        if (ms || (result < 0 && errno == EINTR)) {                       \
            errno = saved_errno;                                          \
            CALL_BLOCKED(result, NEXT(name) guarded);                     \
        }                                                                 \
        return result;                                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WAITS(DEFINE_WAIT)
POLLS(DEFINE_POLL)

struct start {
    void *(*function)(void *);
    thrd_start_t c11_function;
    void *argument;
    bool belongs_to_mpi;
};

/* NULL if the thread is to start unsampled. */
static struct start *hand_over(struct start start) {
    struct start *copy = is_sampling() ? malloc(sizeof *copy) : NULL;
    if (copy) {
        *copy = start;
        copy->belongs_to_mpi = sampler_creates_for_mpi();
    }
    return copy;
}

static struct start take_over(void *given) {
    struct start start = *(struct start *)given;
    free(given);
    sampler_thread_began(start.belongs_to_mpi);
    return start;
}

static void *start_sampled(void *given) {
    struct start start = take_over(given);
    return start.function(start.argument);
}

static int start_sampled_c11(void *given) {
    struct start start = take_over(given);
    return start.c11_function(start.argument);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument) {
    struct start *start = hand_over((struct start){.function = function, .argument = argument});
    if (!start)
        return NEXT(pthread_create)(thread, attributes, function, argument);
    int status = NEXT(pthread_create)(thread, attributes, start_sampled, start);
    if (status)
        free(start);
    return status;
}

/* libc does not build it on the pthread_create that we wrap. */
EXPORT int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    struct start *start = hand_over((struct start){.c11_function = function, .argument = argument});
    if (!start)
        return NEXT(thrd_create)(thread, function, argument);
    int status = NEXT(thrd_create)(thread, start_sampled_c11, start);
    if (status != thrd_success)
        free(start);
    return status;
}

#endif
