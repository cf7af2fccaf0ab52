/* Loops, memory and I/O of known size. Run: mpiexec -n 2 ./workloads CASE */
#define _GNU_SOURCE 1
#include <caliper/cali.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MB = 1000 * 1000 };

static int rank;

static void require(int holds) {
    if (!holds)
        abort();
}

static void nap_ms(long ms) { nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL); }

static void run_loop(const char *name, int first, int count, long ms, void (*body)(void)) {
    CALI_MARK_LOOP_BEGIN(loop, name);
    for (int i = first; i < first + count; i++) {
        CALI_MARK_ITERATION_BEGIN(loop, i);
        if (ms)
            nap_ms(ms);
        if (body)
            body();
        CALI_MARK_ITERATION_END(loop);
    }
    CALI_MARK_LOOP_END(loop);
}

static void inner_loop(void) { run_loop("inner", 0, 3, 0, NULL); }

static void *worker_loop(void *unused) {
    run_loop("worker", 0, 6, 0, NULL);
    return unused;
}

static void on_a_thread(void *(*body)(void *)) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, body, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void loops(void) {
    run_loop("outer", 1, 12, 2 + 3 * rank, inner_loop);
    run_loop("long", 0, 100000, 0, NULL);
    run_loop("uneven", 0, rank ? 100 : 30, 0, NULL);
    on_a_thread(worker_loop);
    CALI_MARK_LOOP_BEGIN(unended, "unended");
    for (int i = 0; i < 5; i++)
        CALI_MARK_ITERATION_BEGIN(unended, i);
    CALI_MARK_LOOP_END(unended);
}

/* Only iterations 4 to 7 are recorded, by a config that profiles MPI. */
static void paused_loop(void) {
    MPI_Pcontrol(0);
    CALI_MARK_LOOP_BEGIN(steps, "steps");
    for (int i = 0; i < 12; i++) {
        MPI_Pcontrol(i >= 4 && i < 8);
        CALI_MARK_ITERATION_BEGIN(steps, i);
        CALI_MARK_ITERATION_END(steps);
    }
    CALI_MARK_LOOP_END(steps);
    MPI_Pcontrol(1);
    run_loop("after", 0, 2, 0, NULL);
}

static void many_loops(void) {
    char name[16];
    for (int i = 0; i < 70; i++) {
        snprintf(name, sizeof name, "loop%d", i);
        run_loop(name, 0, 1, 0, NULL);
    }
}

static void *touch(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memset(memory, 1, bytes);
}

static void touch_briefly(size_t bytes) { munmap(touch(bytes), bytes); }

static void memory(void) {
    CALI_MARK_BEGIN("before");
    CALI_MARK_END("before");
    CALI_MARK_BEGIN("spike");
    touch_briefly((rank ? 80 : 50) * (size_t)MB);
    CALI_MARK_END("spike");
    CALI_MARK_BEGIN("after");
    CALI_MARK_END("after");
    CALI_MARK_BEGIN("parent"); /* Below the peak, and gone by the parent's end. */
    CALI_MARK_BEGIN("child");
    void *held = touch(20 * (size_t)MB);
    CALI_MARK_END("child");
    munmap(held, 20 * (size_t)MB);
    CALI_MARK_END("parent");
}

static void move_bytes(size_t in, size_t out) {
    static char buffer[8 * MB];
    int file = open("/dev/zero", O_RDWR);
    require(read(file, buffer, in) == (ssize_t)in && write(file, buffer, out) == (ssize_t)out);
    close(file);
}

static void *worker_io(void *unused) {
    CALI_MARK_BEGIN("worker");
    move_bytes(0, 900);
    CALI_MARK_END("worker");
    return unused;
}

static void io(void) {
    CALI_MARK_BEGIN("parent");
    move_bytes(100, 200);
    for (int i = 0; i < 10; i++) {
        CALI_MARK_BEGIN("child");
        move_bytes(1000 * (size_t)(rank + 1), 30);
        CALI_MARK_END("child");
    }
    CALI_MARK_END("parent");
    CALI_MARK_BEGIN("quiet");
    CALI_MARK_END("quiet");
    on_a_thread(worker_io);
}

static void unannotated(void) {
    touch_briefly(50 * (size_t)MB);
    move_bytes(8 * (size_t)MB, 5 * (size_t)MB);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void *worker_region(void *unused) {
    CALI_MARK_BEGIN("worker");
    CALI_MARK_END("worker");
    return unused;
}

static void levels(void) {
    CALI_MARK_PHASE_BEGIN("solve");
    CALI_MARK_COMM_REGION_BEGIN("exchange");
    CALI_MARK_BEGIN("pack");
    CALI_MARK_END("pack");
    CALI_MARK_COMM_REGION_END("exchange");
    CALI_MARK_PHASE_END("solve");
    on_a_thread(worker_region);
}

static void elsewhere(void) { require(chdir("/") == 0); }

static void killed(void) { raise(SIGKILL); }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"loops", loops},
                 {"paused_loop", paused_loop},
                 {"many_loops", many_loops},
                 {"memory", memory},
                 {"io", io},
                 {"unannotated", unannotated},
                 {"levels", levels},
                 {"elsewhere", elsewhere},
                 {"killed", killed}};
    int provided;
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof cases[0]; i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        cases[i].run();
        return MPI_Finalize();
    }
    return 2;
}
