#include <mpi.h>

#include <vector>

namespace grid {
void smooth(std::vector<double> &cells) {
#pragma omp parallel for // region: smooth
    for (double &cell : cells)
        cell = cell / 2 + 1;
}
} // namespace grid

int main(int argc, char **argv) {
    std::vector<double> cells(1000);
    MPI_Init(&argc, &argv);
    for (int step = 0; step < 4; step++)
        grid::smooth(cells);
    return MPI_Finalize();
}
