/* regions CASE: parallel regions whose threads sleep for known times. A comment "region: NAME"
 * marks each pragma that a test looks for. */
#include <mpi.h>

#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static int rank;
static volatile int counted;

APART static void nap(int ms) {
    usleep(1000 * ms);
    counted = 1;
}

APART static void spin(int ms) {
    for (double end = omp_get_wtime() + ms / 1e3; omp_get_wtime() < end;) {
        for (int i = 0; i < 10000; i++)
            counted = i;
    }
}

static int by_thread(int first, int second) { return omp_get_thread_num() ? second : first; }

/* clang ends this one by jumping into its runtime. */
APART static void uneven(void) {
#pragma omp parallel /* region: uneven */
    nap(by_thread(10, 50));
}

APART static void opposite(void) {
#pragma omp parallel /* region: opposite */
    {
        nap(by_thread(60, 10));
#pragma omp barrier /* barrier: opposite */
        nap(by_thread(10, 40));
    }
    counted = 1;
}

APART static void tasks(void) {
#pragma omp parallel /* region: tasks */
#pragma omp single
    for (int i = 0; i < 10; i++) {
#pragma omp task
        nap(10);
    }

#pragma omp parallel /* region: last_barrier */
#pragma omp master
    for (int i = 0; i < 10; i++) {
#pragma omp task
        nap(10);
    }

#pragma omp parallel /* region: taskloop */
#pragma omp single
#pragma omp taskloop num_tasks(10)
    for (int i = 0; i < 10; i++)
        nap(10);
    counted = 1;
}

APART static void serial_part(void) {
    spin(140); /* line: serial */
    counted = 1;
}

APART static void timed(void) {
    uneven();
    serial_part();
    void (*volatile through_pointer)(void) = uneven;
    through_pointer();
    opposite();
    tasks();
}

APART static void left(void) {
#pragma omp parallel
    spin(by_thread(10, 60));
    counted = 1;
}

APART static void stacks(void) {
    left();
    serial_part();
    left();
    counted = 1;
}

static long loops(void) {
    long sum = 0;
#pragma omp parallel for schedule(dynamic) /* region: dynamic */
    for (int i = 0; i < 100; i++)
        __atomic_add_fetch(&sum, i, __ATOMIC_RELAXED);
#pragma omp parallel for schedule(guided, 3)
    for (int i = 0; i < 100; i++)
        __atomic_add_fetch(&sum, i, __ATOMIC_RELAXED);
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < 100; i += 7)
        __atomic_add_fetch(&sum, i, __ATOMIC_RELAXED);

#pragma omp parallel sections reduction(+ : sum)
    {
        sum += 1;
#pragma omp section
        sum += 2;
    }

#pragma omp parallel reduction(task, + : sum) /* region: reductions */
    {
#pragma omp task in_reduction(+ : sum)
        sum += 5;
#pragma omp taskwait
    }

    return sum;
}

static long nested_and_cancelled(void) {
    long sum = 0;
#pragma omp parallel /* region: outer */
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        __atomic_add_fetch(&sum, 1, __ATOMIC_RELAXED);
    }

#pragma omp parallel num_threads(1) /* region: alone */
    {
#pragma omp parallel num_threads(2) /* region: inside_alone */
        __atomic_add_fetch(&sum, 10, __ATOMIC_RELAXED);
        counted = 1;
    }

#pragma omp parallel /* region: cancelled */
    {
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
#pragma omp barrier
        __atomic_add_fetch(&sum, 1000, __ATOMIC_RELAXED);
    }

    return sum;
}

static void constructs(void) {
    long sum = 0;
    omp_set_max_active_levels(2);
    for (int i = 0; i < 5; i++)
        sum += loops() + nested_and_cancelled();
    printf("%ld\n", sum);
}

/* The child leaves a region that its parent began. */
static void forks(void) {
    pid_t child = 1;
#pragma omp parallel num_threads(1) /* region: forks */
    child = fork();

    for (int i = 0; !child && i < 3; i++) {
#pragma omp parallel num_threads(1)
        counted = i;
    }

    if (!child)
        _exit(0);
    waitpid(child, NULL, 0);
}

/* libgomp runs a deferred target as a task, in whichever barrier a thread has reached. */
static void targets(void) {
    static int sums[2];
    for (int i = 0; i < 20; i++) {
#pragma omp parallel /* region: targets */
        for (int round = 0; round < 2; round++) {
#pragma omp barrier
            int *sum = &sums[omp_get_thread_num()];
#pragma omp target nowait map(sum[:1])
#pragma omp parallel num_threads(2)
            __atomic_add_fetch(sum, 1, __ATOMIC_RELAXED);
        }
    }
    printf("%d\n", sums[0] + sums[1]);
}

APART static void write_bytes(void) {
    FILE *file = fopen("bytes", "w");
    for (double end = omp_get_wtime() + 0.2; omp_get_wtime() < end;) {
        for (int i = 0; i < 100; i++)
            counted = fputc(i, file) + fflush(file);
    }
    counted = fclose(file);
}

static void output(void) {
    left();
    write_bytes();
    serial_part();
    counted = 1;
}

static void waits_for_mpi(void) {
    if (rank == 1)
        nap(200);

#pragma omp parallel
    {
#pragma omp master
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void dies(void) {
    uneven();
#pragma omp parallel /* region: dies */
    {
        nap(by_thread(100, 5000));
        raise(SIGTERM);
    }
    counted = 1;
}

/* In each region, one thread waits 40 ms for the other. */
static void locks(void) {
    omp_lock_t lock;
    omp_init_lock(&lock);

#pragma omp parallel /* region: critical */
    {
#pragma omp critical(named) /* lock: critical */
        nap(80);            /* The longest, so that it is among the report's five findings. */
    }

#pragma omp parallel /* region: lock */
    {
        omp_set_lock(&lock);
        nap(40);
        omp_unset_lock(&lock);
    }

#pragma omp parallel for ordered /* region: ordered */
    for (int i = 0; i < 2; i++) {
#pragma omp ordered
        nap(40);
    }

    /* Here too, over all the visits, though whoever comes first finds the lock free. */
    for (int visit = 0; visit < 20; visit++) {
#pragma omp parallel /* region: merges */
        {
            nap(omp_get_thread_num() == visit % 2);
#pragma omp critical
            nap(3);
        }
    }

    omp_destroy_lock(&lock);
}

static void tiny_regions(void) {
    for (int i = 0; i < 200000; i++) {
#pragma omp parallel num_threads(1)
        counted = i;
    }
}

static void tiny_phases(void) {
#pragma omp parallel
    for (int i = 0; i < 200000; i++) {
#pragma omp barrier
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"timed", timed},
                 {"stacks", stacks},
                 {"constructs", constructs},
                 {"forks", forks},
                 {"dies", dies},
                 {"mpi", waits_for_mpi},
                 {"targets", targets},
                 {"output", output},
                 {"locks", locks},
                 {"tiny_regions", tiny_regions},
                 {"tiny_phases", tiny_phases}};

    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0)
            cases[i].run();
    }

    return MPI_Finalize();
}
