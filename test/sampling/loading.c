/* Ends MPI while another thread is loading a library, whose constructor then begins a region. Given
 * "init" or "manager" it starts that meanwhile too. With -DLIBRARY this is the library. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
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

static void start_manager(void) {
    cali_ConfigManager manager;
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, "spot(output=manager.cali)");
    cali_ConfigManager_start(&manager);
}

int main(int argc, char **argv) {
    pthread_t thread;
    int provided;
    sem_init(&loading, 0, 0);
    bool starts_late = argc > 2 && strcmp(argv[2], "init") == 0;
    if (!starts_late)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    pthread_create(&thread, NULL, load, argv[1]);
    sem_wait(&loading);
    if (starts_late)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    else if (argc > 2)
        start_manager();
    MPI_Finalize();
    return pthread_join(thread, NULL);
}

#endif
