#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 3; i++)
        usleep(1000);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
