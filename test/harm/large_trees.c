/* large_trees SHAPE COUNT: records much, and prints for each rank its journal's size and its peak
 * memory, in KiB. With SHAPE "space" it prints the address space that it has after MPI_Init. */
#include "../process_status.h"

#include <caliper/cali.h>
#include <dirent.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 16, STACK_DEPTH = 40 };

static long count;
static int rank;

static long journal_kib(void) {
    char own[32];
    long kib = 0;
    struct stat status;
    const char *path = getenv("RANKTAP_JOURNAL_DIR");
    DIR *folder = path ? opendir(path) : NULL;
    snprintf(own, sizeof own, "-%d-", (int)getpid());
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strstr(entry->d_name, own) && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0)
            kib = status.st_size / 1024;
    }
    if (folder)
        closedir(folder);
    return kib;
}

static void send_to_self(int bytes) {
    static char sent[1 << 10], received[1 << 10];
    MPI_Sendrecv(sent, bytes, MPI_BYTE, rank, 0, received, bytes, MPI_BYTE, rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

/* Each region sends messages of 1, 2, 4... bytes, `sizes` of them. */
static void steps(int owner, int sizes) {
    for (long i = 0; i < count; i++) {
        char name[64];
        snprintf(name, sizeof name, "step %ld of %d", i, owner);
        cali_begin_region(name);
        for (int size = 0; size < sizes; size++)
            send_to_self(1 << size);
        cali_end_region(name);
    }
}

static void *work(void *unused) {
    steps(0, 0);
    return unused;
}

static void steps_on_threads(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void nest(void) {
    for (long i = 0; i < count; i++) {
        cali_begin_region("level");
        send_to_self(1);
    }
    for (long i = 0; i < count; i++)
        cali_end_region("level");
}

/* The bits of `route` choose the stack. */
static void go_right(unsigned long route, int depth);

#define DESCEND(name)                                                            \
    __attribute__((noinline)) static void name(unsigned long route, int depth) { \
        static volatile long visits;                                             \
        for (int i = 0; !depth && i < 20000; i++)                                \
            visits++;                                                            \
        if (depth)                                                               \
            (route & 1 ? go_left : go_right)(route >> 1, depth - 1);             \
        visits++;                                                                \
    }
DESCEND(go_left)
DESCEND(go_right)

static void wander(void) {
    for (unsigned long route = 1; clock() < count * (CLOCKS_PER_SEC / 1000);) {
        route = route * 6364136223846793005 + 1442695040888963407;
        go_left(route >> 20, STACK_DEPTH);
    }
}

int main(int argc, char **argv) {
    int provided;
    const char *shape = argv[1];
    count = strtol(argv[2], NULL, 10);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long space_kib = status_kib("VmSize:");

    cali_begin_region("main");
    if (strcmp(shape, "same") == 0 || (strcmp(shape, "workers") == 0 && rank != 0))
        steps(0, 1);
    else if (strcmp(shape, "regions") == 0)
        steps(rank, 0);
    else if (strcmp(shape, "own") == 0)
        steps(rank, 1);
    else if (strcmp(shape, "sizes") == 0)
        steps(0, 10);
    else if (strcmp(shape, "threads") == 0)
        steps_on_threads();
    else if (strcmp(shape, "deep") == 0)
        nest();
    else if (strcmp(shape, "stacks") == 0)
        wander();
    cali_begin_region("last but long");
    usleep(200000);
    cali_end_region("last but long");
    cali_end_region("main");

    long journal = journal_kib();
    MPI_Finalize();
    printf("%ld %ld\n", journal, strcmp(shape, "space") == 0 ? space_kib : status_kib("VmHWM:"));
    return 0;
}
