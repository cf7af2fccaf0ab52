/* Ends MPI while another thread is loading a library, whose constructor then begins a region. Given
 * a second argument, it starts MPI meanwhile too. With -DLIBRARY this is that library. */
#include <caliper/cali.h>
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

extern sem_t loading;

#ifdef LIBRARY

__attribute__((constructor)) static void set_up(void) {
    sem_post(&loading);
    usleep(500000);
    CALI_MARK_BEGIN("set_up");
    CALI_MARK_END("set_up");
}

#else

sem_t loading;

static void *load(void *path) { return dlopen(path, RTLD_NOW); }

int main(int argc, char **argv) {
    pthread_t thread;
    int provided;
    sem_init(&loading, 0, 0);
    if (argc == 2)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    pthread_create(&thread, NULL, load, argv[1]);
    sem_wait(&loading);
    if (argc > 2)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Finalize();
    return pthread_join(thread, NULL);
}

#endif
