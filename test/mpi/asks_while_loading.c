/* Opens its argument, which is this file built with -DLIBRARY. That one's constructor waits for a
 * thread that makes the process's first MPI call, while dlopen holds the loader's lock. */
void in_constructor(void);

#ifdef LIBRARY

__attribute__((constructor)) static void set_up(void) { in_constructor(); }

#else

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static int (*finalized)(int *);

static void *ask(void *unused) {
    int flag = -1;
    finalized(&flag);
    printf("finalized: %d\n", flag);
    return unused;
}

void in_constructor(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, ask, NULL) == 0)
        pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    finalized = (int (*)(int *))dlsym(dlopen(NULL, RTLD_LAZY), "MPI_Finalized");
    return argc < 2 || !finalized || !dlopen(argv[1], RTLD_NOW);
}

#endif
