/* faults NAME: a program with that one fault, or none. Work is a sleep, which fast_forward.c can
 * skip. */
#define _GNU_SOURCE 1
#include <caliper/cali.h>
#include <mpi.h>

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

enum { LARGE = 1 << 23 };

static int rank, size;
static char buffer[LARGE];

static void work(const char *region, int ms) {
    if (region)
        CALI_MARK_BEGIN(region);
    thrd_sleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000L}, NULL);
    if (region)
        CALI_MARK_END(region);
}

static void meet(void) { MPI_Barrier(MPI_COMM_WORLD); }

static void healthy(void) {
    for (int step = 0; step < 2; step++) {
        work("compute", 750);
        MPI_Sendrecv_replace(buffer, 64, MPI_BYTE, (rank + 1) % size, 0, (rank + size - 1) % size,
                             0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    meet();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the type. */
static void combine_slowly(void *in, void *out, int *count, MPI_Datatype *type) {
    (void)in, (void)out, (void)count, (void)type;
    work(NULL, 10);
}

/* No rank is late. A reduction among all ranks takes 10 ms or more, and one among half of them next
 * to none. */
static void slow_reductions(void) {
    MPI_Op operation;
    MPI_Op_create(combine_slowly, true, &operation);
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);

    for (int step = 0; step < 10; step++) {
        MPI_Allreduce(MPI_IN_PLACE, buffer, 1 << 20, MPI_BYTE, MPI_BOR, half);
        MPI_Allreduce(MPI_IN_PLACE, buffer, 1 << 20, MPI_BYTE, operation, MPI_COMM_WORLD);
    }

    MPI_Comm_free(&half);
    MPI_Op_free(&operation);
}

/* No rank is late, and the bytes may move only in the calls that complete them. */
static void posted_transfers(void) {
    static char received[LARGE];
    MPI_Win window;
    MPI_Win_create(received, LARGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);

    for (int step = 0; step < 3; step++) {
        MPI_Win_fence(0, window);
        MPI_Put(buffer, LARGE, MPI_BYTE, !rank, 0, LARGE, MPI_BYTE, window);
        MPI_Win_fence(0, window);

        MPI_Request sends[2];
        for (int i = 0; i < 2; i++)
            MPI_Isend(buffer, 1 << 20, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &sends[i]);

        /* A poll that completes nothing leaves the bytes to the wait. */
        int done;
        MPI_Request empty;
        MPI_Irecv(received, 0, MPI_BYTE, rank, 1, MPI_COMM_WORLD, &empty);
        MPI_Test(&empty, &done, MPI_STATUS_IGNORE);
        MPI_Send(buffer, 0, MPI_BYTE, rank, 1, MPI_COMM_WORLD);

        for (int i = 0; i < 2; i++)
            MPI_Recv(received, 1 << 20, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Waitall(2, sends, (MPI_Status[2]){0});
        MPI_Wait(&empty, MPI_STATUS_IGNORE);
    }

    MPI_Win_free(&window);
}

static void coupled(void) {
    work(rank ? "ocean" : "air", 1500);
    meet();
}

/* Each rank is slow in one region and quick in the next. */
static void complementary(void) {
    for (int step = 0; step < 2; step++) {
        work("diffuse", rank ? 600 : 150);
        work("react", rank ? 150 : 600);
        meet();
    }
}

static void uneven(const char *region) {
    for (int step = 0; step < 2; step++) {
        work(region, rank == size - 1 ? 500 : 100);
        meet();
    }
}

static void imbalance(void) {
    CALI_MARK_BEGIN("solve");
    uneven("compute");
    CALI_MARK_END("solve");
}

static void unannotated(void) { uneven(NULL); }

static void slow_rank(void) {
    work("a", 300 * (rank + 1));
    work("b", 300 * (rank + 1));
    work("c", 300 * (rank + 1));
    meet();
}

/* Tells ranktap, but not MPI, that this rank runs on PRETENDED_HOST. */
int gethostname(char *name, size_t length) {
    const char *pretended = getenv("PRETENDED_HOST");
    struct utsname real;
    Dl_info caller;
    bool lies = pretended && dladdr(__builtin_return_address(0), &caller) &&
                strstr(basename(caller.dli_fname), "libranktap");
    uname(&real);
    snprintf(name, length, "%s", lies ? pretended : real.nodename);
    return 0;
}

static void slow_node(void) {
    const char *host = getenv("PRETENDED_HOST");
    work("compute", host && strcmp(host, "slow") == 0 ? 1500 : 600);
}

static void serial(void) {
    if (rank == 0)
        work("mesh", 800);
    MPI_Bcast(buffer, 8, MPI_BYTE, 0, MPI_COMM_WORLD);
    work("compute", 200);
}

/* The totals are even, so only the collective shows the loss. */
static void shifting_load(void) {
    for (int step = 0; step < 2 * size; step++) {
        work("compute", step % size == rank ? 250 : 0);
        meet();
    }
}

static void pipeline(void) {
    for (int step = 0; step < 2 * size; step++) {
        if (step % size == rank) {
            work("compute", 250);
            MPI_Send(buffer, 8, MPI_BYTE, (rank + 1) % size, 0, MPI_COMM_WORLD);
        } else if ((step + 1) % size == rank) {
            MPI_Recv(buffer, 8, MPI_BYTE, step % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

/* To itself, so that no rank waits for another's turn on a core. */
static void small_messages(void) {
    CALI_MARK_BEGIN("halo");
    for (int i = 0; i < 500000; i++)
        MPI_Sendrecv(buffer, 8, MPI_BYTE, rank, 0, buffer + 8, 8, MPI_BYTE, rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    CALI_MARK_END("halo");
}

static void polling(void) {
    int arrived;
    for (int i = 0; i < 3000000; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
}

static void hot_spot(void) {
    for (int i = 0; i < (rank ? 20 : 20 * (size - 1)); i++) {
        if (rank)
            MPI_Send(buffer, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(buffer, LARGE, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void file_io(void) {
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    CALI_MARK_BEGIN("save");
    for (double end = MPI_Wtime() + 0.7; MPI_Wtime() < end;)
        MPI_File_write_at(file, rank * 65536L, buffer, 65536, MPI_BYTE, MPI_STATUS_IGNORE);
    CALI_MARK_END("save");
    MPI_File_close(&file);
}

static void busy(void) {
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 3;)
        continue;
}

static void overhead(void) {
    for (int i = 0; i < 5000000; i++) {
        CALI_MARK_BEGIN("tiny");
        CALI_MARK_END("tiny");
    }
}

int main(int argc, char **argv) {
#define FAULT(name) \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } faults[] = {FAULT(healthy),       FAULT(coupled),         FAULT(imbalance),
                  FAULT(unannotated),   FAULT(slow_rank),       FAULT(serial),
                  FAULT(shifting_load), FAULT(pipeline),        FAULT(small_messages),
                  FAULT(polling),       FAULT(hot_spot),        FAULT(file_io),
                  FAULT(busy),          FAULT(overhead),        FAULT(slow_node),
                  FAULT(complementary), FAULT(slow_reductions), FAULT(posted_transfers)};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        if (strcmp(argv[1], faults[i].name) == 0)
            faults[i].run();
    }
    return MPI_Finalize();
}
