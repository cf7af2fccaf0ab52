/* Nests a region as deep as its argument says, as a forgotten end does. */
#include <caliper/cali.h>
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    long depth = strtol(argv[1], NULL, 10);
    for (long level = 0; level < depth; level++) {
        CALI_MARK_BEGIN("step");
        MPI_Barrier(MPI_COMM_SELF);
    }
    for (long level = 0; level < depth; level++)
        CALI_MARK_END("step");
    return MPI_Finalize();
}
