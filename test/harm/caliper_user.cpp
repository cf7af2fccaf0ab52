/* Makes the calls that the real Caliper's macros make. With -DLIBRARY it lacks main. */
#include "caliper_double.h"

#include <mpi.h>

extern "C" void solve() {
    cali::Function function("solve");
    cali_set_global_double_byname("size", 1.5);
    cali_set_double_byname("step", 2.5);

    if (cali_loop_attr_id == UINT64_MAX)
        cali_init();
    cali_begin_string(cali_loop_attr_id, "c_loop");
    cali_end(cali_loop_attr_id);

    cali::Loop loop("steps");
    cali_begin_region("inner");
    MPI_Barrier(MPI_COMM_WORLD);
    cali_end_region("inner");
    loop.end();
}

#ifndef LIBRARY
int main() {
    MPI_Init(nullptr, nullptr);
    solve();
    return MPI_Finalize();
}
#endif
