/* Makes each kind of call wait, and prints those that ended early or failed. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "work.h"

#include <aio.h>
#include <errno.h>
#include <mpi.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/time.h>
#include <threads.h>
#include <unistd.h>

enum { MS = 30 };
static const struct timespec wait_time = {0, MS * 1000000L};
static double started;

static void check(const char *call, int as_expected) {
    if (!as_expected || seconds_on(CLOCK_MONOTONIC) - started < MS * 0.95e-3)
        printf("%s\n", call);
    started = seconds_on(CLOCK_MONOTONIC);
}

#define CHECK(outcome) check(#outcome, outcome)

static const struct timespec *deadline(clockid_t clock) {
    static struct timespec at;
    double seconds = seconds_on(clock) + MS * 1e-3;
    at = (struct timespec){(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
    return &at;
}

static void ignore(int number) { (void)number; }

/* Repeats, so that one which comes before the call leaves nothing hanging. */
static void set_alarm(int on) {
    struct timeval time = {0, on ? MS * 1000L : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){time, time}, NULL);
}

/* The program's own signal must still end a wait. Only this thread lets it in. */
static void check_own_signal(const sigset_t *alarms) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    set_alarm(1);
    CHECK(sigsuspend(&none) == -1 && errno == EINTR);
    set_alarm(1);
    CHECK(sigwaitinfo(&all, NULL) == SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, alarms, NULL);
    set_alarm(1);
    CHECK(pause() == -1 && errno == EINTR);
    set_alarm(1);
    CHECK(sleep(20) > 10);
    set_alarm(0);
}

static void check_read_of_empty_pipe(void) {
    static char byte;
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
    int ends[2];
    int piped = pipe(ends) == 0;
    request.aio_fildes = piped ? ends[0] : -1;
    aio_read(&request);
    CHECK(aio_suspend((const struct aiocb *[]){&request}, 1, &wait_time) == -1 && errno == EAGAIN);
}

int main(int argc, char **argv) {
    sigset_t none, alarms;
    sem_t never;
    struct epoll_event event;
    sigemptyset(&none);
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
    MPI_Init(&argc, &argv);
    int events = epoll_create1(0), set = semget(IPC_PRIVATE, 1, 0600);
    sem_init(&never, 0, 0);
    started = seconds_on(CLOCK_MONOTONIC);
    CHECK(usleep(MS * 1000) == 0);
    CHECK(nanosleep(&wait_time, NULL) == 0);
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, 0, &wait_time, NULL) == 0);
    CHECK(thrd_sleep(&wait_time, NULL) == 0);
    CHECK(poll(NULL, 0, MS) == 0);
    CHECK(ppoll(NULL, 0, &wait_time, &none) == 0);
    CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, MS * 1000L}) == 0);
    CHECK(pselect(0, NULL, NULL, NULL, &wait_time, &none) == 0);
    CHECK(epoll_wait(events, &event, 1, MS) == 0);
    CHECK(epoll_pwait(events, &event, 1, MS, &none) == 0);
    CHECK(sem_timedwait(&never, deadline(CLOCK_REALTIME)) == -1 && errno == ETIMEDOUT);
    CHECK(sem_clockwait(&never, CLOCK_MONOTONIC, deadline(CLOCK_MONOTONIC)) == -1 &&
          errno == ETIMEDOUT);
    CHECK(semtimedop(set, &(struct sembuf){0, -1, 0}, 1, &wait_time) == -1 && errno == EAGAIN);
    CHECK(sigtimedwait(&alarms, NULL, &wait_time) == -1 && errno == EAGAIN);
    check_read_of_empty_pipe();
    semctl(set, 0, IPC_RMID);
    check_own_signal(&alarms);
    errno = EDOM;
    BURN(0.05);
    CHECK(errno == EDOM);
    puts("done");
    return MPI_Finalize();
}
