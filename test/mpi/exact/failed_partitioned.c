/* On two ranks: MPICH fails a partitioned receive of another size than its send, and not as a
 * truncation. Each completion call meets that in turn. With the argument "free", the receives have
 * the right size, and are only asked about and freed. */
#include <mpi.h>
#include <string.h>

enum { CALLS = 8 };

static int complete_once(int call, MPI_Request *request) {
    int flag, count, index;
    MPI_Status status;
    switch (call) {
    case 0:
        return MPI_Wait(request, MPI_STATUS_IGNORE);
    case 1:
        return MPI_Test(request, &flag, &status);
    case 2:
        return MPI_Waitany(1, request, &index, &status);
    case 3:
        return MPI_Testany(1, request, &index, &flag, MPI_STATUS_IGNORE);
    case 4:
        return MPI_Waitsome(1, request, &count, &index, &status);
    case 5:
        return MPI_Testsome(1, request, &count, &index, &status);
    case 6:
        return MPI_Waitall(1, request, &status);
    default:
        return MPI_Testall(1, request, &flag, &status);
    }
}

int main(int argc, char **argv) {
    int rank, data[8] = {0};
    int fails = argc < 2 || strcmp(argv[1], "free") != 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);

    for (int call = 0; call < CALLS; call++) {
        MPI_Request request;
        if (rank == 0) {
            MPI_Psend_init(data, 1, 4, MPI_INT, 1, call, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
            MPI_Start(&request);
            MPI_Pready(0, request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else {
            MPI_Precv_init(data, 1, fails ? 8 : 4, MPI_INT, 0, call, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &request);
            MPI_Start(&request);
            for (int over = 0; !over;) {
                if (fails)
                    over = complete_once(call, &request) != MPI_SUCCESS;
                else
                    MPI_Request_get_status(request, &over, MPI_STATUS_IGNORE);
            }
        }
        MPI_Request_free(&request);
    }
    return MPI_Finalize();
}
