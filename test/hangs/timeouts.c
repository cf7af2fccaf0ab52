/* Jobs in which ranks stand still, for good or only for a while. Run: mpiexec -n N timeouts CASE */
#include <caliper/cali.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 50, STEP_US = 25000 };

static const char *chosen;
static int rank, size;

static bool is(const char *name) { return strcmp(chosen, name) == 0; }

__attribute__((noinline)) static void wait_for_go(void) {
    while (access("go", F_OK) != 0)
        usleep(STEP_US);
}

/* The last two ranks talk to each other. */
static void exchange(void) {
    int peer = rank == size - 1 ? rank - 1 : rank + 1, value = 0;
    for (int i = 0; i < STEPS; i++) {
        MPI_Sendrecv_replace(&value, 1, MPI_INT, peer, 0, peer, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        usleep(STEP_US);
    }
}

static void visit_regions(void) {
    for (int i = 0; i < STEPS; i++) {
        cali_begin_region("step");
        usleep(STEP_US);
        cali_end_region("step");
    }
}

static void write_output(void) {
    static char block[1 << 20];
    FILE *file = fopen("/dev/null", "w");
    for (int i = 0; i < STEPS; i++) {
        fwrite(block, 1, sizeof block, file);
        usleep(STEP_US);
    }
    fclose(file);
}

int main(int argc, char **argv) {
    chosen = argv[1];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    bool is_last = rank == size - 1;

    if (is("stuck") && is_last)
        wait_for_go();
    if (is("two_talk") && rank >= size - 2)
        exchange();
    if (is("one_works") && is_last) {
        visit_regions();
        write_output();
    }
    if (is("crash") && is_last)
        raise(SIGSEGV);

    /* The first rank is in MPI_Finalize meanwhile. */
    if (is("unanswered") && is_last)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!is("unanswered"))
        MPI_Barrier(MPI_COMM_WORLD);

    MPI_Finalize();
    return 0;
}
