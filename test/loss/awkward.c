/* awkward ENDING: rank 0 dies in a way that makes it hard to save the journals. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

static volatile int deepest = -1;

/* NOLINTNEXTLINE(misc-no-recursion) */
static int descend(int depth) {
    volatile char frame[1024] = {1};
    return depth == deepest ? 0 : descend(depth + 1) + frame[0];
}

static void *overflow(void *unused) {
    descend(0);
    return unused;
}

static void raise_again(int number) { raise(number); }

static void die(const char *ending) {
    if (strcmp(ending, "overflow") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, overflow, NULL);
        pthread_join(thread, NULL);
    } else if (strcmp(ending, "no-descriptors") == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){128, 128});
        while (open("/dev/null", O_RDONLY) >= 0)
            continue;
    } else {
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = raise_again, .sa_flags = SA_RESETHAND},
                  NULL);
    }

    raise(SIGTERM);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);

    if (rank == 0)
        die(argv[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
