/* phases PATTERN: two ranks whose work over time is planted. Except in the pattern `busy`,
 * work is sleep, so that it lasts as long on any machine. */
#include <mpi.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { STEPS = 40, STEP_MS = 25, BLOCK_BYTES = 100 << 20 };

/* A call of nanosleep by name would be reported as a sleep. */
static void work(double ms) {
    struct timespec left = {0, (long)(ms * 1e6)};
    while (syscall(SYS_nanosleep, &left, &left) != 0) {
    }
}

static double share_of_step(const char *pattern, int rank, int step) {
    if (strcmp(pattern, "startup") == 0)
        return rank == 1 && step < STEPS * 2 / 5 ? 0 : 1;
    if (strcmp(pattern, "growing") == 0)
        return rank == 1 ? 1 : 1 - (double)step / STEPS;
    if (strcmp(pattern, "moving") == 0)
        return rank == (step >= STEPS / 2) ? 1 : 0.2;
    if (strcmp(pattern, "even") == 0)
        return 1;
    return rank == 1 ? 1 : 0.4;
}

static void keep_busy(double seconds) {
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) {
        for (volatile int i = 0; i < 100000; i++) {
        }
    }
}

static void use_memory_briefly(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    munmap(mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0), BLOCK_BYTES);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    int is_killed = strcmp(argv[1], "killed") == 0;
    if (is_killed && rank == 1)
        use_memory_briefly();

    int is_busy = strcmp(argv[1], "busy") == 0;
    if (is_busy)
        keep_busy(0.5);

    for (int step = 0; step < STEPS && !is_busy; step++) {
        work(STEP_MS * share_of_step(argv[1], rank, step));
        MPI_Barrier(MPI_COMM_WORLD);
    }

    if (is_killed)
        raise(SIGKILL);
    MPI_Finalize();
    return 0;
}
