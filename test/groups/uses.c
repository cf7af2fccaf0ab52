/* uses CASE: calls on several communicators, with known counts, bytes and waits. For 4 ranks. */
#include <mpi.h>

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { NAP_US = 150000 };

static int rank, size, next, previous;
static char out[4096], in[2][4096];

static MPI_Comm named_copy(const char *name) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_set_name(copy, name);
    return copy;
}

static MPI_Comm split(int colour) {
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, colour, rank, &part); /* made: split */
    return part;
}

static void grid(void) {
    MPI_Comm lines[] = {split(rank / 2), split(rank % 2), split(rank ? MPI_UNDEFINED : 0)};
    for (int step = 0; step < 10; step++) {
        for (int i = 0; i < 2; i++) /* One call site serves both. */
            MPI_Allreduce(out, in[0], 8 << i, MPI_BYTE, MPI_BOR, lines[i]);
    }

    MPI_Barrier(MPI_COMM_WORLD);
}

/* Members make one communicator at different lines, and only one of them names it. */
static void names(void) {
    MPI_Comm odd, late[2];
    if (rank < 2)
        MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &odd);
    else
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &odd);

    MPI_Barrier(odd);
    if (rank == 3)
        MPI_Comm_set_name(odd, "<b>a;b %\t\033[31m");
    MPI_Barrier(odd);

    for (volatile int i = 0; i < 2; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &late[i]);
    MPI_Comm_set_name(late[0], "first");
    MPI_Comm_set_name(late[1], "second");
    MPI_Bcast(out, 7, MPI_BYTE, 0, late[1]);
}

static void exchange(MPI_Comm comm, int bytes, char *buffer, MPI_Request requests[2]) {
    MPI_Irecv(buffer, bytes, MPI_BYTE, previous, 0, comm, &requests[0]);
    MPI_Isend(out, bytes, MPI_BYTE, next, 0, comm, &requests[1]);
}

static void waits(void) {
    MPI_Comm slow = named_copy("slow"), quick = named_copy("quick");
    MPI_Request requests[4];

    if (rank == 0)
        usleep(NAP_US);
    exchange(slow, 16, in[0], requests);
    exchange(quick, 1, in[1], requests + 2);

    for (int i = 0; i < 4; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void several(void) {
    MPI_Comm small = named_copy("small"), large = named_copy("large");
    MPI_Request requests[4];
    MPI_Status statuses[4];
    for (int step = 0; step < 5; step++) {
        exchange(small, 10, in[0], requests);
        exchange(large, 1000, in[1], requests + 2);
        MPI_Waitall(4, requests, statuses);
    }

    MPI_Recv_init(in[0], 1, MPI_BYTE, previous, 0, small, &requests[0]);
    MPI_Recv_init(in[1], 300, MPI_BYTE, previous, 0, large, &requests[1]);
    MPI_Send_init(out, 1, MPI_BYTE, next, 0, small, &requests[2]);
    MPI_Send_init(out, 300, MPI_BYTE, next, 0, large, &requests[3]);
    MPI_Startall(4, requests);
    MPI_Waitall(4, requests, statuses);
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);

    /* The wait is for `large` alone, though `small` is given first. */
    int index;
    MPI_Irecv(in[0], 0, MPI_BYTE, previous, 0, small, &requests[0]);
    MPI_Irecv(in[1], 0, MPI_BYTE, previous, 0, large, &requests[1]);
    if (rank == 0)
        usleep(NAP_US);
    MPI_Send(out, 0, MPI_BYTE, next, 0, large);
    MPI_Waitany(2, requests, &index, statuses);

    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(out, 0, MPI_BYTE, next, 0, small);
    MPI_Wait(&requests[0], statuses);
}

static void loops(void) {
    MPI_Comm chained = MPI_COMM_WORLD;
    for (int i = 0; i < 60; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        MPI_Comm parts[] = {split(rank <= i % size), named_copy(name), MPI_COMM_NULL};
        MPI_Comm_dup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &parts[2]);
        MPI_Comm_set_name(parts[2], "solver");

        for (int j = 0; j < 3; j++) {
            MPI_Barrier(parts[j]);
            MPI_Comm_free(&parts[j]);
        }

        MPI_Comm parent = chained;
        MPI_Comm_dup(parent, &chained); /* made: chained */
        if (parent != MPI_COMM_WORLD)
            MPI_Comm_free(&parent);
    }
}

static void endless(void) {
    for (int i = 0; i < 20000; i++) {
        MPI_Comm copy = named_copy("again");
        MPI_Barrier(copy);
        MPI_Comm_free(&copy);
    }
}

static void kinds(void) {
    MPI_Comm half = split(rank / 2), bridge, later, unseen;
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &bridge);
    MPI_Barrier(bridge);

    MPI_Request request;
    MPI_Comm_idup(MPI_COMM_WORLD, &later, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Ibarrier(later, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Message message;
    MPI_Comm matched = named_copy("matched");
    MPI_Isend(out, 9, MPI_BYTE, next, 0, matched, &request);
    MPI_Mprobe(previous, 0, matched, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in[0], 9, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Win window;
    MPI_Win_create(in[0], sizeof in[0], 1, MPI_INFO_NULL, named_copy("window"), &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 11, MPI_BYTE, next, 0, 11, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);

    MPI_File file;
    MPI_File_open(named_copy("file"), "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_write_at_all(file, 13 * (MPI_Offset)rank, out, 13, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    /* MPI gives it the handle of the one that was just freed. */
    MPI_Comm_free(&matched);
    PMPI_Comm_dup(MPI_COMM_WORLD, &unseen);
    MPI_Barrier(unseen);
}

static void killed(void) {
    MPI_Barrier(named_copy("doomed"));
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGKILL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"grid", grid},   {"names", names},     {"waits", waits}, {"several", several},
                 {"loops", loops}, {"endless", endless}, {"kinds", kinds}, {"killed", killed}};

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0)
            cases[i].run();
    }

    return MPI_Finalize();
}
