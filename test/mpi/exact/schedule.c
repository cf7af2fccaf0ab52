/*
 * Plays a schedule on three ranks: test_exact_schedule.py writes the file named by the argument.
 * A line is RANK CALL COMMUNICATOR PEER TAG BYTES, where a peer or tag of -1 is the wildcard and
 * a peer of -2 is MPI_PROC_NULL. For collectives, PEER is the root.
 */
#include "cases.h"

enum { MAX_REQUESTS = 64, MAX_BYTES = sizeof out, RANKS = 3, COMMS = 4 };

struct step {
    char call[16];
    MPI_Comm comm;
    int peer, tag, bytes;
};

static MPI_Request requests[MAX_REQUESTS];
static int pending;
static char rooms[MAX_REQUESTS][MAX_BYTES];
static char all_out[RANKS * MAX_BYTES], all_in[RANKS * MAX_BYTES];

#define IS(name) (strcmp(step->call, name) == 0)
#define ENVELOPE MPI_BYTE, step->peer, step->tag, step->comm

static MPI_Request *new_request(void) {
    CHECK(pending < MAX_REQUESTS);
    return &requests[pending++];
}

static int play_send(const struct step *step) {
    static const struct {
        const char *name;
        int (*blocking)(const void *, int, MPI_Datatype, int, int, MPI_Comm);
        int (*posting)(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
    } sends[] = {
        {"Send", MPI_Send, NULL},           {"Bsend", MPI_Bsend, NULL},
        {"Ssend", MPI_Ssend, NULL},         {"Rsend", MPI_Rsend, NULL},
        {"Isend", NULL, MPI_Isend},         {"Ibsend", NULL, MPI_Ibsend},
        {"Issend", NULL, MPI_Issend},       {"Irsend", NULL, MPI_Irsend},
        {"Send_init", NULL, MPI_Send_init}, {"Ssend_init", NULL, MPI_Ssend_init},
    };
    for (size_t i = 0; i < sizeof sends / sizeof sends[0]; i++) {
        if (!IS(sends[i].name))
            continue;
        if (sends[i].blocking)
            sends[i].blocking(out, step->bytes, ENVELOPE);
        else
            sends[i].posting(out, step->bytes, ENVELOPE, new_request());
        return 1;
    }
    return 0;
}

static int play_receive(const struct step *step) {
    static MPI_Message message;
    char *room = rooms[pending];
    if (IS("Recv"))
        MPI_Recv(room, step->bytes, ENVELOPE, MPI_STATUS_IGNORE);
    else if (IS("Irecv"))
        MPI_Irecv(room, step->bytes, ENVELOPE, new_request());
    else if (IS("Recv_init"))
        MPI_Recv_init(room, step->bytes, ENVELOPE, new_request());
    else if (IS("Mprobe"))
        MPI_Mprobe(step->peer, step->tag, step->comm, &message, MPI_STATUS_IGNORE);
    else if (IS("Mrecv"))
        MPI_Mrecv(room, step->bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    else if (IS("Imrecv"))
        MPI_Imrecv(room, step->bytes, MPI_BYTE, &message, new_request());
    else
        return 0;
    return 1;
}

/* Here TAG is the index of a request, and BYTES is nonzero to keep the statuses. */
static int play_request_call(const struct step *step) {
    MPI_Status kept[MAX_REQUESTS];
    MPI_Status *one = step->bytes ? kept : MPI_STATUS_IGNORE;
    MPI_Status *many = step->bytes ? kept : MPI_STATUSES_IGNORE;
    int flag, done, indices[MAX_REQUESTS];
    if (IS("Start"))
        MPI_Start(&requests[step->tag]);
    else if (IS("Request_free"))
        MPI_Request_free(&requests[step->tag]);
    else if (IS("Wait"))
        MPI_Wait(&requests[step->tag], one);
    else if (IS("Test"))
        MPI_Test(&requests[step->tag], &flag, one);
    else if (IS("Waitany"))
        MPI_Waitany(pending, requests, &done, one);
    else if (IS("Testany"))
        MPI_Testany(pending, requests, &done, &flag, one);
    else if (IS("Waitsome"))
        MPI_Waitsome(pending, requests, &done, indices, many);
    else if (IS("Testsome"))
        MPI_Testsome(pending, requests, &done, indices, many);
    else if (IS("Waitall"))
        MPI_Waitall(pending, requests, many);
    else if (IS("Testall"))
        MPI_Testall(pending, requests, &flag, many);
    else
        return 0;
    return 1;
}

static int play_collective(const struct step *step) {
    int bytes = step->bytes;
    if (IS("Barrier"))
        MPI_Barrier(step->comm);
    else if (IS("Bcast"))
        MPI_Bcast(all_in, bytes, MPI_BYTE, step->peer, step->comm);
    else if (IS("Gather"))
        MPI_Gather(out, bytes, MPI_BYTE, all_in, bytes, MPI_BYTE, step->peer, step->comm);
    else if (IS("Alltoall"))
        MPI_Alltoall(all_out, bytes, MPI_BYTE, all_in, bytes, MPI_BYTE, step->comm);
    else if (IS("Iallreduce"))
        MPI_Iallreduce(out, in, bytes, MPI_BYTE, MPI_BOR, step->comm, new_request());
    else
        return 0;
    return 1;
}

static void play(const struct step *step) {
    if (IS("settle")) {
        settle(pending, requests);
    } else if (IS("end")) {
        while (pending > 0)
            CHECK(requests[--pending] == MPI_REQUEST_NULL);
    } else {
        CHECK(play_send(step) || play_receive(step) || play_request_call(step) ||
              play_collective(step));
    }
}

int main(int argc, char **argv) {
    static char buffer[256 * MAX_BYTES];
    MPI_Comm comms[COMMS] = {WORLD};
    struct step step;
    int player, comm;
    FILE *schedule = argc == 2 ? fopen(argv[1], "r") : NULL;
    CHECK(schedule != NULL);

    start_job(RANKS, MPI_THREAD_SINGLE);
    MPI_Buffer_attach(buffer, sizeof buffer);
    comms[1] = reversed_world();
    MPI_Comm_split(WORLD, rank == 1, -rank, &comms[2]);
    comms[3] = make_intercomm();

    cali_begin_region("schedule");
    while (fscanf(schedule, "%d %15s %d %d %d %d", &player, step.call, &comm, &step.peer, &step.tag,
                  &step.bytes) == 6) {
        step.comm = comms[comm];
        step.peer = step.peer == -1 ? MPI_ANY_SOURCE : step.peer == -2 ? MPI_PROC_NULL : step.peer;
        step.tag = step.tag == -1 ? MPI_ANY_TAG : step.tag;
        if (player == rank)
            play(&step);
    }
    cali_end_region("schedule");
    CHECK(feof(schedule) && fclose(schedule) == 0);
    MPI_Finalize();
    return 0;
}
