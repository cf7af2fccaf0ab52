/* Threads that take turns with files, and share nothing else. */
#include <mpi.h>

#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void *use_file(void *name) {
    struct stat status;
    for (int i = 0; i < 20; i++) {
        FILE *stream = fopen(name, "a");
        fputs("x", stream);
        fclose(stream);
        stat(name, &status);
        usleep(100);
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t left, right;
    MPI_Init(&argc, &argv);

    pthread_create(&left, NULL, use_file, "left");
    pthread_create(&right, NULL, use_file, "right");
    pthread_join(left, NULL);
    pthread_join(right, NULL);
    return MPI_Finalize();
}
