/* constructor LIBRARY CASE: opens a library whose constructor works with another thread. With
 * -DLIBRARY this is that library. */
#include <caliper/cali-manager.h>
#include <caliper/cali.h>
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void while_loading(void);

#ifdef LIBRARY

__attribute__((constructor)) static void set_up(void) { while_loading(); }

#else

static const char *chosen;
static sem_t loading, done, loaded;

static int is(const char *name) { return strcmp(chosen, name) == 0; }

static void mark(const char *name) {
    CALI_MARK_BEGIN(name);
    CALI_MARK_END(name);
}

static void use_manager(const char *config) {
    cali_ConfigManager manager;
    cali_ConfigManager_new(&manager);
    cali_ConfigManager_add(&manager, config);
    cali_ConfigManager_start(&manager);
    mark("managed");
    cali_ConfigManager_flush(&manager);
}

/* The outer region is still open when dlopen returns. */
static void mark_across_loading(void) {
    CALI_MARK_BEGIN("outer");
    for (int i = 0; i < 1000; i++)
        mark("worker");
    usleep(100000);

    sem_post(&done);
    sem_wait(&loaded);
    mark("worker");
    CALI_MARK_END("outer");
}

static void *work(void *unused) {
    sem_wait(&loading);
    if (strstr(chosen, "manager"))
        use_manager("spot(output=worker.cali)");
    else if (is("old_thread_goes_on"))
        mark_across_loading();
    else
        mark("worker");
    sem_post(&done);
    return unused;
}

void while_loading(void) {
    pthread_t thread;
    sem_post(&loading);

    if (is("new_thread")) {
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    } else if (strstr(chosen, "old_thread") || is("awaited_manager")) {
        sem_wait(&done);
    } else {
        usleep(300000); /* The worker is starting its config by now. */
        if (is("two_managers"))
            use_manager("spot(output=constructor.cali)");
        else
            MPI_Init(NULL, NULL);
    }
}

int main(int argc, char **argv) {
    pthread_t thread = 0;
    chosen = argv[argc - 1];
    sem_init(&loading, 0, 0);
    sem_init(&done, 0, 0);
    sem_init(&loaded, 0, 0);
    if (!is("new_thread"))
        pthread_create(&thread, NULL, work, NULL);

    puts(dlopen(argv[1], RTLD_NOW) ? "loaded" : dlerror());
    sem_post(&loaded);
    if (thread)
        pthread_join(thread, NULL);
    if (!is("old_thread_alone"))
        mark("after");
    return is("mpi_and_manager") ? MPI_Finalize() : 0;
}

#endif
