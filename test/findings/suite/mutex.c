/* mutex CASE STEPS [fixed]: as causes.c, for one rank with two threads and no OpenMP. */
#include <mpi.h>

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

enum { ROWS = 20, POINTS = 20000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool fixed;
static long steps;
static double total;

static double wave(double start, int points) {
    double sum = 0;
    for (int i = 0; i < points; i++)
        sum += sin(start + i * 0.001);
    return sum;
}

/* Some work is outside the lock, or one thread could keep it for the whole run. */
static void *add_waves(void *unused) {
    for (long row = 0; row < steps * ROWS; row++) {
        double start = wave((double)row, POINTS);
        double ready = fixed ? wave(start, 4 * POINTS) : 0;

        pthread_mutex_lock(&lock); /* cause: mutex */
        total += fixed ? ready : wave(start, 4 * POINTS);
        pthread_mutex_unlock(&lock);
    }

    return unused;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    steps = strtol(argv[2], NULL, 10);
    fixed = argc > 3;

    pthread_t other;
    pthread_create(&other, NULL, add_waves, NULL);
    add_waves(NULL);
    pthread_join(other, NULL);

    return MPI_Finalize() || isnan(total);
}
