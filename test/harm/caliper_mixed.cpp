/* Built against ranktap, but calls a library that was built against Caliper: one that is linked, or
 * the one that the argument names. */
#include <caliper/cali.h>
#include <dlfcn.h>
#include <mpi.h>

extern "C" __attribute__((weak)) void solve();

static void outer(const char *library) {
    CALI_CXX_MARK_FUNCTION;
    CALI_CXX_MARK_LOOP_BEGIN(loop, "own_loop");
    CALI_CXX_MARK_LOOP_END(loop);

    void (*call)() = solve;
    if (library)
        call = reinterpret_cast<void (*)()>(dlsym(dlopen(library, RTLD_NOW), "solve"));
    call();
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    outer(argc > 1 ? argv[1] : nullptr);
    return MPI_Finalize();
}
