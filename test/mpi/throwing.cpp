// An error handler throws through the wrappers, three times; a barrier follows.
#define OMPI_SKIP_MPICXX
#include <caliper/cali.h>
#include <mpi.h>

#include <cstdio>
#include <stdexcept>

static void raise_error(MPI_Comm *, int *, ...) { throw std::runtime_error("caught"); }

int main() {
    MPI_Errhandler handler;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_create_errhandler(raise_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    cali_begin_region("tries");
    for (int i = 0; i < 3; i++) {
        try {
            MPI_Send(&i, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
        } catch (const std::runtime_error &error) {
            std::puts(error.what());
        }
    }
    cali_end_region("tries");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
