/* After MPI_Init, binds the main thread to the CPU in the first argument, and starts a thread for
 * each further one. "-" leaves a thread as it is. One more thread sleeps from before MPI_Init. */
#define _GNU_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static sem_t ready;

static void bind_to(const char *cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(strtoul(cpu, NULL, 10), &set);
    if (*cpu != '-' && sched_setaffinity(0, sizeof set, &set) != 0)
        abort();
}

static void *idle(void *cpu) {
    bind_to(cpu);
    sem_post(&ready);
    pause();
    return NULL;
}

static void start(char *cpu) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, cpu);
    sem_wait(&ready);
}

int main(int argc, char **argv) {
    int provided;
    sem_init(&ready, 0, 0);
    start("-");
    usleep(20000);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    bind_to(argc > 1 ? argv[1] : "-");
    for (int i = 2; i < argc; i++)
        start(argv[i]);
    return MPI_Finalize();
}
