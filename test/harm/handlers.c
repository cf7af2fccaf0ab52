/* handlers CASE: marks regions in a signal handler, and prints how often that ran. */
#define _GNU_SOURCE
#include <caliper/cali.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t handled;
static void *volatile block;

static void mark(int number) {
    (void)number;
    CALI_MARK_BEGIN("handler");
    CALI_MARK_COMM_REGION_BEGIN("inner");
    CALI_MARK_COMM_REGION_END("inner");
    CALI_MARK_END("handler");
    handled++;
}

static void set_timer(long microseconds) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

/* New names make the library allocate and lock, and so does the program between them. */
static void work(void) {
    char name[32];
    for (int i = 0; i < 4000; i++) {
        snprintf(name, sizeof name, "step %d", i);
        CALI_MARK_BEGIN(name);
        for (int j = 0; j < 100; j++) {
            block = malloc(2000 + (size_t)j);
            free(block);
        }
        CALI_MARK_END(name);
    }
}

static void *raise_here(void *unused) {
    raise(SIGALRM);
    return unused;
}

static void *do_nothing(void *unused) { return unused; }

int main(int argc, char **argv) {
    pthread_t thread;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = mark, .sa_flags = SA_RESTART}, NULL);
    CALI_MARK_BEGIN("main");

    if (argc > 1 && strcmp(argv[1], "timer") == 0) {
        /* malloc locks only once there has been a second thread. */
        pthread_create(&thread, NULL, do_nothing, NULL);
        pthread_join(thread, NULL);
        set_timer(100);
        work();
        set_timer(0);
    } else if (argc > 1 && strcmp(argv[1], "thread") == 0) {
        pthread_create(&thread, NULL, raise_here, NULL);
        pthread_join(thread, NULL);
    } else {
        for (int i = 0; i < 5; i++)
            raise(SIGALRM);
        mark(0);
    }

    CALI_MARK_END("main");
    printf("%d\n", (int)handled);
    return 0;
}
