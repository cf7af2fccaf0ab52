/* Jobs that end badly, or oddly. Rank 0 first sends rank 1 ten messages of 400 bytes in region
 * "work". Run: mpiexec -n N endings CASE */
#define _GNU_SOURCE
#include <caliper/cali.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int rank, size;
static const char *chosen;
static struct sigaction replaced;
static volatile sig_atomic_t handled;

static bool is(const char *name) { return strcmp(chosen, name) == 0; }

static void work(void) {
    int data[100] = {0};
    cali_begin_region("work");
    for (int i = 0; i < 10 && rank == 0 && size > 1; i++)
        MPI_Send(data, 100, MPI_INT, 1, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 10 && rank == 1; i++)
        MPI_Recv(data, 100, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    cali_end_region("work");
    MPI_Barrier(MPI_COMM_WORLD);
}

static void wait_for_file(const char *name) {
    while (access(name, F_OK) != 0)
        usleep(20000);
}

/* Until the file "go" exists, rank 0 idles in "stuck" and the others wait for it. */
static void hang(void) {
    char name[32];
    snprintf(name, sizeof name, "pid-%d", rank);
    FILE *file = fopen(name, "w");
    fprintf(file, "%d", (int)getpid());
    fclose(file);
    if (is("hang_in_finalize") && rank != 0)
        return;
    cali_begin_region(rank == 0 ? "stuck" : "halo");
    if (rank == 0)
        wait_for_file("go");
    if (is("hang"))
        MPI_Barrier(MPI_COMM_WORLD);
    cali_end_region(rank == 0 ? "stuck" : "halo");
}

static void on_sigterm(int number) {
    handled++;
    if (strstr(chosen, "chaining") && replaced.sa_handler != SIG_DFL)
        replaced.sa_handler(number);
}

static void handle_sigterm(void) {
    struct sigaction action = {.sa_handler = is("ignore_before") ? SIG_IGN : on_sigterm,
                               .sa_flags = strstr(chosen, "once") ? (int)SA_RESETHAND : 0};
    sigaction(SIGTERM, &action, &replaced);
}

static void finalize(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

/* About 1.5 MB of journal, and more of profile. */
static void many_regions(void) {
    char name[32];
    for (int i = 0; i < 20000; i++) {
        snprintf(name, sizeof name, "n%d", i);
        cali_begin_region(name);
        cali_end_region(name);
    }
}

/* The children record, exit and get killed; none of it may show. */
static void fork_children(void) {
    for (int killed = 0, status; killed < 2; killed++) {
        if (fork() == 0) {
            cali_begin_region("child");
            if (killed)
                raise(SIGTERM);
            exit(0);
        }
        wait(&status);
        if (killed ? WTERMSIG(status) != SIGTERM : status != 0)
            MPI_Abort(MPI_COMM_WORLD, 9);
    }
    if (access("run.cali", F_OK) == 0 || access("run.cali.journals/rank-0.journal", F_OK) == 0)
        MPI_Abort(MPI_COMM_WORLD, 10);
}

/* A rank that is still inside MPI may notice a death, and end in its own way. */
static void idle_or_wait_for_idlers(void) {
    char name[32];
    for (int other = 0; other < size - 1; other++) {
        snprintf(name, sizeof name, "idle-%d", other);
        if (rank == other) {
            fclose(fopen(name, "w"));
            wait_for_file("never");
        } else if (rank == size - 1) {
            wait_for_file(name);
            unlink(name);
        }
    }
}

static void die_on_last_rank(void) {
    cali_begin_region("doomed");
    idle_or_wait_for_idlers();
    if (is("one_exits"))
        exit(3);
    if (is("one_aborts"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    raise(SIGKILL);
}

/* The open region makes ranktap write a warning there. */
static void break_stderr(void) {
    int ends[2];
    if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0 || close(ends[0]) != 0)
        exit(1);
    signal(SIGPIPE, SIG_DFL);
    cali_begin_region("open");
}

int main(int argc, char **argv) {
    chosen = argv[1];
    if (strstr(chosen, "_before"))
        handle_sigterm();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    cali_set_global_string_byname("problem", "late");
    if (strstr(chosen, "_after"))
        handle_sigterm();
    work();
    if (strstr(chosen, "_before") || strstr(chosen, "_after")) {
        raise(SIGTERM);
        printf("handled %d\n", (int)handled);
    }
    if (is("file_limit")) /* Not sooner: MPI's own shared memory is a file. */
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000});
    if (is("file_limit") || is("many_regions"))
        many_regions();
    if (strstr(chosen, "hang"))
        hang();
    if (strstr(chosen, "one_"))
        die_on_last_rank();
    if (is("all_abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (is("stderr_unread"))
        break_stderr();
    if (is("fork"))
        fork_children();
    if (is("atexit"))
        return atexit(finalize);
    if (!is("no_finalize"))
        MPI_Finalize();
    return 0;
}
