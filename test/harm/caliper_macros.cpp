/* Uses each of Caliper's macros, with whichever headers it is given. */
#include <caliper/cali.h>
#include <mpi.h>

static void step() {
    CALI_CXX_MARK_FUNCTION;
    CALI_CXX_MARK_SCOPE("scope");
    CALI_MARK_COMM_REGION_BEGIN("halo");
    MPI_Barrier(MPI_COMM_WORLD);
    CALI_MARK_COMM_REGION_END("halo");
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    CALI_MARK_LOOP_BEGIN(c_loop, "c_loop");
    CALI_MARK_ITERATION_BEGIN(c_loop, 0);
    CALI_MARK_PHASE_BEGIN("phase");
    CALI_MARK_PHASE_END("phase");
    CALI_MARK_ITERATION_END(c_loop);
    CALI_MARK_LOOP_END(c_loop);

    CALI_MARK_BEGIN("outer");
    CALI_CXX_MARK_LOOP_BEGIN(loop, "steps");
    for (int i = 0; i < 3; i++) {
        CALI_CXX_MARK_LOOP_ITERATION(loop, i);
        step();
    }
    CALI_CXX_MARK_LOOP_END(loop);
    CALI_MARK_END("outer");
    return MPI_Finalize();
}
