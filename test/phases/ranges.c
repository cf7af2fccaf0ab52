/* Marks NVTX ranges and regions as its arguments say:
 *   push=NAME pop            a range on the default stack
 *   wide                     the same, with a name in wide characters
 *   in=DOMAIN:NAME out=DOMAIN    a range with a registered name, on a domain's stack
 *   start=NAME stop=NAME     a range with a number; stop_elsewhere=NAME ends it on another thread
 *   begin=NAME end=NAME      a region of the program's own
 *   sleep=MS, last_sleeps=MS, barrier, pop_in_callback, init, finalize, system=COMMAND
 *   numbered=N, words=N      so many ranges, each with a name of its own
 *   empty=N                  so many ranges with one name */
#include <caliper/cali.h>
#include <mpi.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static nvtxRangeId_t started[128]; /* By the name's first letter. */

static void *stop(void *name) {
    nvtxRangeEnd(started[*(char *)name & 127]);
    return NULL;
}

static void push_in_domain(char *text) {
    char *name = strchr(text, ':');
    *name++ = '\0';

    nvtxDomainHandle_t domain = nvtxDomainCreateA(text);
    nvtxEventAttributes_t attributes = {.version = NVTX_VERSION,
                                        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                        .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
    attributes.message.registered = nvtxDomainRegisterStringA(domain, name);
    nvtxDomainRangePushEx(domain, &attributes);
}

static void mark_many(int count, int in_letters) {
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        for (char *at = name + strlen("step "); in_letters && *at; at++)
            *at += 'a' - '0';

        nvtxRangePushA(name);
        nvtxRangePop();
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the type. */
static void pop_range(void *in, void *out, int *count, MPI_Datatype *type) {
    (void)in, (void)out, (void)count, (void)type;
    nvtxRangePop();
}

static void pop_in_callback(void) {
    MPI_Op operation;
    int in = 0, out = 0;
    MPI_Op_create(pop_range, 1, &operation);
    MPI_Reduce_local(&in, &out, 1, MPI_INT, operation);
    MPI_Op_free(&operation);
}

static int is_last_rank(void) {
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return rank == size - 1;
}

static void mark(const char *verb, char *name, int number) {
    pthread_t thread;
    if (strcmp(verb, "push") == 0)
        nvtxRangePushA(name);
    if (strcmp(verb, "pop") == 0)
        nvtxRangePop();
    if (strcmp(verb, "wide") == 0)
        nvtxRangePushW(L"\u00e9t\u00e9 \u2211 \U0001d70b");
    if (strcmp(verb, "in") == 0)
        push_in_domain(name);
    if (strcmp(verb, "out") == 0)
        nvtxDomainRangePop(nvtxDomainCreateA(name));

    if (strcmp(verb, "start") == 0)
        started[*name & 127] = nvtxRangeStartA(name);
    if (strcmp(verb, "stop") == 0)
        stop(name);
    if (strcmp(verb, "stop_elsewhere") == 0 && pthread_create(&thread, NULL, stop, name) == 0)
        pthread_join(thread, NULL);

    if (strcmp(verb, "begin") == 0)
        cali_begin_region(name);
    if (strcmp(verb, "end") == 0)
        cali_end_region(name);

    if (strcmp(verb, "numbered") == 0 || strcmp(verb, "words") == 0)
        mark_many(number, *verb == 'w');
    for (int i = strcmp(verb, "empty") == 0 ? number : 0; i > 0; i--) {
        nvtxRangePushA("empty");
        nvtxRangePop();
    }
}

static void act(const char *verb, const char *command, int number) {
    if (strcmp(verb, "init") == 0)
        MPI_Init(NULL, NULL);
    if (strcmp(verb, "finalize") == 0)
        MPI_Finalize();
    if (strcmp(verb, "barrier") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(verb, "pop_in_callback") == 0)
        pop_in_callback();

    if (strcmp(verb, "sleep") == 0 || (strcmp(verb, "last_sleeps") == 0 && is_last_rank()))
        usleep((useconds_t)number * 1000);
    /* NOLINTNEXTLINE(cert-env33-c) */
    if (strcmp(verb, "system") == 0 && system(command) != 0)
        exit(1);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *value = argv[i] + strcspn(argv[i], "=");
        if (*value)
            *value++ = '\0';

        int number = (int)strtol(value, NULL, 10);
        mark(argv[i], value, number);
        act(argv[i], value, number);
    }
    return 0;
}
