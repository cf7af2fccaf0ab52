/* shares CASE SECONDS: spends CPU time in known places. */
#include "work.h"

#include <caliper/cali.h>
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static double seconds;

APART static void sixty(void) { BURN(0.6 * seconds); /* line: sixty */ }
APART static void thirty(void) { BURN(0.3 * seconds); }
__attribute__((always_inline)) static inline void ten(void) { BURN(0.1 * seconds); }

APART static void step(void) {
    sixty();
    thirty();
    ten();
}

APART static void *in_thread(void *unused) {
    BURN(seconds);
    return unused;
}

APART static void recurse(int depth) { /* NOLINT(misc-no-recursion) */
    if (depth)
        recurse(depth - 1);
    else
        BURN(seconds);
    KEEP_FRAME();
}

APART static void run_threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
#pragma omp parallel num_threads(3)
    BURN(seconds);
}

APART static void uneven(int rank) { BURN(rank ? seconds : seconds / 8); /* line: uneven */ }

/* Each library in turn is likely to get the same addresses. */
APART static void visit_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        abort();
    ((void (*)(double))dlsym(library, "enter"))(seconds);
    dlclose(library);
}

APART static void nap(void) {
    usleep(3000);
    KEEP_FRAME();
}

/* Returns the time that it slept. */
APART static double work_and_nap(void) {
    double slept = 0;
    for (double stop = seconds_on(CLOCK_MONOTONIC) + seconds; seconds_on(CLOCK_MONOTONIC) < stop;) {
        BURN(0.003);
        slept -= seconds_on(CLOCK_MONOTONIC);
        nap();
        slept += seconds_on(CLOCK_MONOTONIC);
    }
    return slept;
}

APART static void nap_briefly(void) {
    usleep(20);
    KEEP_FRAME();
}

/* Returns the time that the naps took. */
APART static double work_and_nap_briefly(double work_seconds) {
    double began = seconds_on(CLOCK_MONOTONIC), napped = 0;
    while (seconds_on(CLOCK_MONOTONIC) < began + seconds) {
        double stop = seconds_on(CLOCK_MONOTONIC) + work_seconds;
        while (seconds_on(CLOCK_MONOTONIC) < stop)
            continue;

        nap_briefly();
        napped += seconds_on(CLOCK_MONOTONIC) - stop;
    }

    return napped;
}

/* With the samples' signal blocked, which libc does not allow, its timer is never heard of. */
static void *unsignalled(void *unused) {
    uint64_t all = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    BURN(seconds);
    return unused;
}

static void *idle(void *unused) {
    pause();
    return unused;
}

static void *sleep_early(void *cut_short) {
    *(int *)cut_short = usleep((useconds_t)(2e6 * seconds));
    return NULL;
}

int main(int argc, char **argv) {
    int rank, cut_short = 0;
    pthread_t early = 0;
    const char *name = argv[1];
    seconds = strtod(argv[2], NULL);
    if (strcmp(name, "sleep") == 0 && pthread_create(&early, NULL, sleep_early, &cut_short) == 0)
        usleep(20000);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(name, "threads") == 0) {
        CALI_MARK_BEGIN("parallel");
        run_threads();
        CALI_MARK_END("parallel");
    } else if (strcmp(name, "uneven") == 0) {
        uneven(rank);
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (strcmp(name, "libraries") == 0) {
        for (int i = 3; i < argc; i++)
            visit_library(argv[i]);
    } else if (strcmp(name, "deep") == 0) {
        recurse(2000);
    } else if (strcmp(name, "sleep") == 0) {
        cut_short |= usleep((useconds_t)(1e6 * seconds));
        sixty();
        pthread_join(early, NULL);
    } else if (strcmp(name, "naps") == 0) {
        pthread_create(&early, NULL, idle, NULL);
        printf("%f\n", work_and_nap());
    } else if (strcmp(name, "brief-naps") == 0) {
        printf("%f\n", work_and_nap_briefly(60e-6));
    } else if (strcmp(name, "only-naps") == 0) {
        printf("%f\n", work_and_nap_briefly(0));
        step();
    } else if (strcmp(name, "unsignalled") == 0) {
        pthread_create(&early, NULL, unsignalled, NULL);
        pthread_join(early, NULL);
    } else {
        step();
    }
    if (strcmp(name, "killed") == 0) {
        usleep(1000000); /* Samples reach the journal every 100 ms. */
        raise(SIGKILL);
    }
    MPI_Finalize();
    return cut_short;
}
