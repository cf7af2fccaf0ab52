/* On two ranks: each operation that counts when it is posted succeeds twice and fails once, with a
 * size of the same size class. With -DINJECTOR this is a PMPI tool that makes waits fail on demand,
 * since no MPI fails a send while its peer lives. */
#include <mpi.h>

#ifdef INJECTOR

int inject_failure;

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    int result = PMPI_Wait(request, status);
    return inject_failure ? MPI_ERR_OTHER : result;
}

/* The last request fails. */
int MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses) {
    int result = PMPI_Waitall(count, requests, statuses);
    if (!inject_failure)
        return result;

    for (int i = 0; i < count; i++)
        statuses[i].MPI_ERROR = i == count - 1 ? MPI_ERR_OTHER : MPI_SUCCESS;
    return MPI_ERR_IN_STATUS;
}

#else

#include <caliper/cali.h>
#include <pthread.h>
#include <string.h>

extern int inject_failure;

/* Large enough that no send is complete when it is posted. */
enum { GOOD = 300000, BAD = 400000 };

static char out[BAD], in[BAD];

static void send_twice(int size) {
    MPI_Request requests[2];
    MPI_Status statuses[2];

    MPI_Send_init(out, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[0]);
    CALI_MARK_COMM_REGION_BEGIN("post");
    MPI_Start(&requests[0]);
    CALI_MARK_COMM_REGION_END("post");
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);

    MPI_Isend(out, GOOD, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Issend(out, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

static void *wait_for(void *request) {
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

/* Three visits send different sizes, and on rank 0 the largest fails after its visit has ended. */
static void fail_after_visit(int rank, int waits_elsewhere) {
    for (int step = 0; step < 3; step++) {
        MPI_Request request;
        pthread_t thread;
        inject_failure = step == 2 && rank == 0;

        CALI_MARK_COMM_REGION_BEGIN("post");
        MPI_Issend(out, GOOD + step, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &request);
        CALI_MARK_COMM_REGION_END("post");
        MPI_Recv(in, BAD, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

        if (waits_elsewhere && pthread_create(&thread, NULL, wait_for, &request) == 0)
            pthread_join(thread, NULL);
        else
            wait_for(&request);
    }
}

int main(int argc, char **argv) {
    int rank, provided;
    char *exposed;
    MPI_Win window;
    MPI_Request request;
    MPI_Init_thread(0, 0, argc > 1 ? MPI_THREAD_SERIALIZED : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(BAD, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &window);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);

    if (argc > 1)
        fail_after_visit(rank, strcmp(argv[1], "elsewhere") == 0);

    for (int step = 0; argc == 1 && step < 3; step++) {
        inject_failure = step == 1;
        int size = inject_failure ? BAD : GOOD;

        CALI_MARK_COMM_REGION_BEGIN("step");
        if (rank == 0)
            send_twice(size);
        for (int i = 0; rank == 1 && i < 3; i++)
            MPI_Recv(in, BAD, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

        MPI_Iallreduce(out, in, size, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CALI_MARK_COMM_REGION_END("step");

        MPI_Win_lock_all(0, window);
        MPI_Rget(in, size, MPI_BYTE, 1 - rank, 0, size, MPI_BYTE, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_unlock_all(window);
    }

    MPI_Win_free(&window);
    return MPI_Finalize();
}

#endif
