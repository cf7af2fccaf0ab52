/* hazards LIBRARY: uses files where a wrapper could do harm, and prints what it sees. */
#define _GNU_SOURCE
#include <mpi.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), abort()))
#define SHOW(call) (errno = EDOM, show(#call, (call) < 0))

enum { THREADS = 4, WRITES = 2000 };

static int create(const char *name) {
    int file = open(name, O_RDWR | O_CREAT | O_APPEND, 0644);
    CHECK(file >= 0);
    return file;
}

static void show(const char *call, int failed) { printf("%s: %d %d\n", call, failed, errno); }

static void results(void) {
    char byte, *volatile nowhere = NULL;
    struct stat status;
    int file;

    for (int round = 0; round < 2; round++) {
        SHOW(file = create("results"));
        SHOW(write(file, "x", 1));
        SHOW(write(file, nowhere, 1));
        SHOW(read(file, &byte, 1));
        SHOW(stat("results", &status));
        SHOW(stat("absent", &status));
        SHOW(open("absent", O_RDONLY));
        SHOW(close(file));
        SHOW(close(file));
        SHOW(read(file, &byte, 1));
        SHOW(write(1 << 30, "x", 1));
        SHOW(fsync(-1));
    }
}

static int ticks_file;

static void on_tick(int number) {
    int saved_errno = errno;
    (void)number;
    CHECK(write(ticks_file, "t", 1) == 1);
    errno = saved_errno;
}

/* The handler interrupts the wrappers, the naming of new files, and MPI. */
static void interrupted(void) {
    ticks_file = create("ticks");
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART},
                    NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL) == 0);

    for (int i = 0; i < WRITES; i++) {
        int file = create("interrupted");
        CHECK(write(file, "abc", 3) == 3 && close(file) == 0);
    }
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
}

static void on_crash(int number) {
    (void)number;
    CHECK(write(create("last words"), "bye", 3) == 3);
}

/* The kernel's frame alone takes a good part of the stack. */
static void small_stack(void) {
    static struct {
        volatile char beneath[16384];
        char stack[8192];
    } memory;
    stack_t old, small = {.ss_sp = memory.stack, .ss_size = sizeof memory.stack};
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};

    if (sigaltstack(&small, &old) != 0) /* This processor's frames are larger. */
        action.sa_flags = 0;
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    CHECK(!action.sa_flags || sigaltstack(&old, NULL) == 0);

    for (size_t i = 0; i < sizeof memory.beneath; i++)
        CHECK(memory.beneath[i] == 0);
}

/* Each child gives a descriptor another file, which must not mislead the parent. */
static void children(void) {
    int file = create("parent"), status;
    CHECK(write(file, "1", 1) == 1);

    pid_t child = fork();
    if (child == 0)
        _exit(close(file) != 0 || write(create("child"), "ccc", 3) != 3);
    CHECK(waitpid(child, &status, 0) == child && status == 0);

    /* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork): as Python's subprocess does. */
    child = vfork();
    if (child == 0)
        _exit(close(file) != 0 || write(create("child"), "ccc", 3) != 3);
    /* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(write(file, "2", 1) == 1 && close(file) == 0);
}

static void *write_often(void *unused) {
    FILE *stream = fopen("threads", "a");
    for (int i = 0; i < WRITES; i++)
        CHECK(fputs("line\n", stream) >= 0 && fflush(stream) == 0);
    fclose(stream);
    return unused;
}

static void *write_until_cancelled(void *file) {
    while (pwrite(*(int *)file, "c", 1, 0) == 1) {
    }
    return NULL;
}

static void threads(void) {
    pthread_t each[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&each[i], NULL, write_often, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(each[i], NULL) == 0);

    int file = create("cancelled");
    for (int i = 0; i < 20; i++) {
        void *result;
        CHECK(pthread_create(each, NULL, write_until_cancelled, &file) == 0);
        usleep(50 * i);
        CHECK(pthread_cancel(*each) == 0 && pthread_join(*each, &result) == 0);
        CHECK(result == PTHREAD_CANCELED);
    }
}

static void late_library(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    CHECK(library);
    ((void (*)(const char *))dlsym(library, "late_write"))("late");
    CHECK(dlclose(library) == 0);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    results();
    interrupted();
    small_stack();
    children();
    threads();
    late_library(argv[1]);
    MPI_Finalize();

    SHOW(write(create("after the end"), "x", 1));
    return 0;
}
