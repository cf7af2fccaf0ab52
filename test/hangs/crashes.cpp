// Rank 1 throws an exception that nothing catches.
#include <mpi.h>

#include <stdexcept>

namespace solver {
__attribute__((noinline)) void check(int rank) {
    if (rank == 1)
        throw std::domain_error("negative density"); /* throw */
}
} // namespace solver

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    solver::check(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
