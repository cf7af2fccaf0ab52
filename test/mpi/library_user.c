/* Opens a mode's frames in each of the places where a region may be. Run: library_user ROUNDS
 * [overflow] */
#include "library_mode.h"

#include <caliper/cali.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void write_files(void) {
    library_wrote(0, "first", 10);
    library_wrote(1, "second", 1);
    MPI_Barrier(MPI_COMM_SELF);
}

static void call_itself(void) {
    if (library_call(LIBRARY_TYPED, "inner", NULL))
        abort();
    write_files();
}

static void call_back(void) {
    CALI_MARK_BEGIN("callback");
    library_call(LIBRARY_TYPED, "write", call_itself);
    CALI_MARK_END("callback");
}

static void change_channels(void) {
    MPI_Pcontrol(0);
    MPI_Pcontrol(1);
}

static void *work(void *rounds) {
    for (long i = 0; i < *(long *)rounds; i++)
        library_call(LIBRARY_TYPED, "on_worker", NULL);
    return NULL;
}

/* More regions and rows than a journal of 1 MiB has room for. */
static void overflow(long rounds) {
    for (long i = 0; i < rounds; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", i);
        CALI_MARK_BEGIN(name);
        library_call(LIBRARY_TYPED, "write", NULL);
        CALI_MARK_END(name);
        library_wrote((unsigned)i, name, 1);
    }
}

int main(int argc, char **argv) {
    int provided;
    pthread_t worker;
    long rounds = strtol(argv[1], NULL, 10);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);

    if (argc > 2) {
        overflow(rounds);
        return MPI_Finalize();
    }

    CALI_MARK_BEGIN("steps");
    for (long i = 0; i < rounds; i++) {
        library_call(LIBRARY_TYPED, "write", call_itself);
        library_call(LIBRARY_NAMED, "named", write_files);
        library_call(LIBRARY_PHASE, "solve", call_back);
        library_call(LIBRARY_TYPED, "pause", change_channels);
    }

    if (pthread_create(&worker, NULL, work, &rounds) == 0)
        pthread_join(worker, NULL);
    CALI_MARK_END("steps");
    return MPI_Finalize();
}
