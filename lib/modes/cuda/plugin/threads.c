#include "modes/cuda/plugin/threads.h"

#include "os/divert.h"
#include "os/loaded.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct start {
    void *(*function)(void *);
    void *argument;
};

static void *start_named(void *given) {
    struct start start = *(struct start *)given;
    free(given);

    pthread_setname_np(pthread_self(), "cuda-cupti");
    return start.function(start.argument);
}

static int create_named(pthread_t *thread, const pthread_attr_t *attributes,
                        void *(*function)(void *), void *argument) {
    struct start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;

    *start = (struct start){function, argument};
    int status = pthread_create(thread, attributes, start_named, start);
    if (status)
        free(start);
    return status;
}

static bool divert_creation(const struct dl_phdr_info *cupti, const char *name, void **slot,
                            const void *unused) {
    (void)unused;
    if (strcmp(name, "pthread_create") == 0)
        divert_word(cupti, (uintptr_t *)slot, (uintptr_t)create_named);
    return false;
}

void threads_name_cuptis(void) {
    struct dl_phdr_info cupti;
    if (loaded_find_definer("cuptiGetVersion", &cupti) && strstr(cupti.dlpi_name, "libcupti"))
        loaded_visit_undefined(&cupti, divert_creation, NULL);
}
