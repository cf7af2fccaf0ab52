/* Rank 1 fails in the way that is named, while the others wait for it. A test finds a line by
 * the word in its comment. Run: mpiexec -n N crashes CASE [HANDLER] */
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))

static const char *chosen, *handling;
static int rank;
static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int zero, sink;
static volatile sig_atomic_t was_told_to_stop;
static sigjmp_buf recovery;

static bool is(const char *name) { return strcmp(chosen, name) == 0; }

static void say(const char *line) {
    if (write(STDOUT_FILENO, line, strlen(line)) < 0)
        _exit(99);
}

/* The ways in which programs and runtimes handle a signal. */
static void handle(int number) {
    say("handled\n");
    if (strcmp(handling, "_exit") == 0)
        _exit(41);
    if (strcmp(handling, "exit") == 0)
        exit(42); /* NOLINT(bugprone-signal-handler) */
    if (strcmp(handling, "abort") == 0)
        abort();
    if (strcmp(handling, "MPI_Abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 59); /* NOLINT(bugprone-signal-handler) */
    if (strcmp(handling, "jump") == 0)
        siglongjmp(recovery, 1);

    was_told_to_stop = 1;
    if (strcmp(handling, "raise") == 0) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void install_handlers(void) {
    struct sigaction once = {.sa_handler = handle, .sa_flags = (int)SA_RESETHAND}, found;
    signal(SIGTERM, handle);
    if (strcmp(handling, "once") == 0)
        sigaction(SIGSEGV, &once, NULL);
    else
        signal(SIGSEGV, handle);

    sigaction(SIGSEGV, NULL, &found);
    if (found.sa_handler != handle || found.sa_flags & (SA_ONSTACK | SA_SIGINFO))
        say("the action has changed\n");
}

FUNCTION static void store(void) {
    *nowhere = 1; /* segv */
    sink++;
}

FUNCTION static int recurse(int depth) {
    volatile char room[256] = {(char)depth};
    return depth < 0 ? 0 : recurse(depth + 1) + room[0];
}

static void *work(void *unused) {
    if (is("thread_overflow"))
        sink = recurse(0);
    store();
    return unused;
}

static void announce(void) {
    char name[32];
    snprintf(name, sizeof name, "pid-%d", rank);
    FILE *file = fopen(name, "w");
    fprintf(file, "%d", (int)getpid());
    fclose(file);
}

FUNCTION static void hoard(void) {
    enum { BLOCK_BYTES = 4 << 20, BLOCKS = 16 };
    while (strcmp(handling, "gated") == 0 && access("go", F_OK) != 0)
        usleep(10000);

    for (int i = 0; i < BLOCKS; i++) {
        nowhere = memset(malloc(BLOCK_BYTES), 1, BLOCK_BYTES);
        usleep(10000);
    }

    announce();
    for (;;)
        sleep(1); /* hoard */
}

/* This thread gets SIGIO, which kills, just as its journal is saved. */
static void ask_for_late_signal(void) {
    struct f_owner_ex owner = {F_OWNER_TID, (pid_t)syscall(SYS_gettid)};
    int folder = open("run.cali.journals", O_RDONLY);
    if (folder >= 0 && fcntl(folder, F_NOTIFY, DN_CREATE) == 0)
        fcntl(folder, F_SETOWN_EX, &owner);
}

static int broken_pipe(void) {
    int ends[2];
    return pipe(ends) == 0 && close(ends[0]) == 0 ? ends[1] : -1;
}

FUNCTION static void fail(void) {
    pthread_t thread;
    if (is("segv"))
        store(); /* caller */
    if (is("division"))
        sink = sink / zero; /* division */
    if (is("null_call"))
        no_function(); /* null_call */
    if (is("assertion"))
        assert(zero); /* assertion */
    if (is("overrun") && (nowhere = malloc(sizeof(int))))
        nowhere[1 + zero] = 1; /* overrun */
    if (is("overflow"))
        sink = recurse(0);
    if ((is("thread") || is("thread_overflow")) && pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_join(thread, NULL);

    if (is("MPI_Abort"))
        MPI_Abort(MPI_COMM_WORLD, 7); /* MPI_Abort */
    if (is("exit"))
        exit(3); /* exit */
    if (is("late_signal"))
        ask_for_late_signal();
    if (is("pipe"))
        sink = (int)write(broken_pipe(), "", 1); /* pipe */
    if (is("no_reader") && dup2(broken_pipe(), STDOUT_FILENO) >= 0)
        say("unread\n");
    if (is("_exit") || is("late_signal"))
        _exit(4); /* _exit */
    if (is("suicide"))
        kill(getpid(), SIGKILL); /* suicide */
    if (is("bad_rank"))
        MPI_Send(&rank, 1, MPI_INT, 1000, 0, MPI_COMM_WORLD); /* bad_rank */
    if (is("hoard"))
        hoard();
    sink++;
}

/* Nothing fails here. The job runs until it is ended from outside. */
static void iterate(void) {
    if (strcmp(handling, "jump") == 0 && sigsetjmp(recovery, 1) == 0)
        store();
    if (strcmp(handling, "jump") == 0)
        signal(SIGTERM, SIG_DFL);

    announce();
    while (!was_told_to_stop) {
        MPI_Barrier(MPI_COMM_WORLD);
        usleep(2000);
    }
    exit(1);
}

static void stop_without_handler(const sigset_t *stops) {
    struct signalfd_siginfo info;
    int number;
    announce();

    if (is("signalfd") && read(signalfd(-1, stops, 0), &info, sizeof info) > 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    sigwait(stops, &number);
    exit(1);
}

int main(int argc, char **argv) {
    chosen = argv[1];
    handling = argc > 2 ? argv[2] : "";

    sigset_t stops;
    sigemptyset(&stops);
    if (is("sigwait") || is("signalfd"))
        sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (*handling && !is("hoard"))
        install_handlers();
    if (is("healthy"))
        iterate();
    if (sigismember(&stops, SIGTERM))
        stop_without_handler(&stops);

    int size, word = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 1 || size == 1) {
        for (int i = 1; i < size; i++) /* So the others are known to be in their call. */
            MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        fail();
    } else {
        MPI_Status status;
        if (is("hoard"))
            announce();
        MPI_Sendrecv_replace(&word, 1, MPI_INT, 1, 0, 1, 0, MPI_COMM_WORLD, &status); /* victim */
    }

    MPI_Finalize();
    return 0;
}
