/* For builds with sanitizers. "overflow" and "leak" make those mistakes, and "serial" leaves MPI
 * alone. "busy" runs for long enough to be sampled. With -DOWN_OPTIONS it has defaults of its own
 * for AddressSanitizer. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef OWN_OPTIONS
const char *__asan_default_options(void);                          /* NOLINT */
const char *__asan_default_options(void) { return "exitcode=42"; } /* NOLINT */
#endif

static char *volatile block;

/* Looked up, so that the program also links without ranktap. */
static void *mark_region(void *unused) {
    void *self = dlopen(NULL, RTLD_LAZY);
    void (*begin)(const char *) = (void (*)(const char *))dlsym(self, "cali_begin_region");
    void (*end)(const char *) = (void (*)(const char *))dlsym(self, "cali_end_region");
    begin("work");
    end("work");
    return unused;
}

static void keep_busy(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;) {
        for (int i = 0; i < 10000; i++) {
            block = malloc(8);
            free(block);
        }
    }
}

int main(int argc, char **argv) {
    const char *mistake = argc > 1 ? argv[1] : "";
    int uses_mpi = strcmp(mistake, "serial") != 0;
    pthread_t thread;

    if (uses_mpi)
        MPI_Init(&argc, &argv);
    if (strcmp(mistake, "busy") == 0)
        keep_busy();
    mark_region(NULL);
    if (pthread_create(&thread, NULL, mark_region, NULL) == 0)
        pthread_join(thread, NULL);
    if (uses_mpi) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Finalize();
    }

    block = malloc(8);
    if (strcmp(mistake, "overflow") == 0)
        block[argc + 6] = 1;
    free(block);
    for (int i = 0; i < 10 && strcmp(mistake, "leak") == 0; i++)
        block = malloc(8);
    puts("done");
    return 0;
}
