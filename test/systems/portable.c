/* Does a little of all that depends on the processor or on glibc. Its argument chooses what. */
#define _GNU_SOURCE
#include <caliper/cali.h>
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))

static volatile double sink;

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* It has no frame, so on some processors its caller is known only from a register. */
SEPARATE static void leaf(void) {
    for (int i = 0; i < 200000; i++)
        sink = sink * 0.5 + i;
}

SEPARATE static void compute(void) {
    for (double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
         seconds_on(CLOCK_THREAD_CPUTIME_ID) - start < 0.25;)
        leaf();
}

SEPARATE static void on_signal(int number) {
    compute();
    sink = number;
}

SEPARATE static void interrupted(void) {
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    sink = 0;
}

SEPARATE static void *worker(void *unused) {
    compute();
    sink = 0;
    return unused;
}

/* Through a library that was loaded late, after another had come and gone. */
SEPARATE static void through_library(const char *path) {
    dlclose(dlopen(path, RTLD_NOW));
    void (*call_back)(void (*)(void)) =
        (void (*)(void (*)(void)))dlsym(dlopen(path, RTLD_NOW), "call_back");
    call_back(compute);
    sink = 0;
}

static void make_stacks(const char *library) {
    pthread_t thread;
    interrupted();
    through_library(library);
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
}

static void time_regions(void) {
    double before = seconds_on(CLOCK_MONOTONIC);
    CALI_MARK_BEGIN("long");
    double start = seconds_on(CLOCK_MONOTONIC);
    usleep(200000);
    double end = seconds_on(CLOCK_MONOTONIC);
    CALI_MARK_END("long");
    printf("%.9f %.9f\n", end - start, seconds_on(CLOCK_MONOTONIC) - before);

    /* Each may be shorter than a tick of the clock. */
    for (int i = 0; i < 1000; i++) {
        CALI_MARK_BEGIN("short");
        CALI_MARK_END("short");
    }
}

static char alternate_stack[1 << 18];

static void say_where(int number) {
    uintptr_t distance = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)alternate_stack;
    printf("signal %d %s\n", number,
           distance < sizeof alternate_stack ? "on its stack" : "elsewhere");
}

static void use_alternate_stack(void) {
    double kept = seconds_on(CLOCK_MONOTONIC) > 0 ? 1.5 : 0;
    sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = say_where, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR2);
    raise(SIGUSR2);
    printf("kept %g\n", kept);
}

SEPARATE static void write_lines(void) {
    FILE *file = fopen("lines.txt", "w");
    for (int i = 0; i < 100; i++) {
        fputs("123456789\n", file);
        fflush(file);
    }
    fclose(file);
}

SEPARATE static void fail(void) { *(volatile int *)(uintptr_t)(sink < 0) = 1; /* NOLINT */ }

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "glibc") == 0)
        puts(gnu_get_libc_version());
    if (strcmp(argv[1], "stacks") == 0)
        make_stacks(argv[2]);
    if (strcmp(argv[1], "times") == 0)
        time_regions();
    if (strcmp(argv[1], "alternate") == 0)
        use_alternate_stack();
    if (strcmp(argv[1], "files") == 0)
        write_lines();
    if (strcmp(argv[1], "crash") == 0)
        fail();

    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
