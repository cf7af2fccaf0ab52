/* Looks for a tool as Kokkos 4 does, but has none of its functions, and marks one region. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int use_tool(void) {
    if (getenv("KOKKOS_PROFILE_LIBRARY"))
        puts("that variable is deprecated");

    const char *name = getenv("KOKKOS_TOOLS_LIBS");
    void *tool = name ? dlopen(name, RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!tool)
        return puts("no tool") < 0;

    bool fences[256] = {true};
    ((void (*)(int, uint64_t, uint32_t, void *))dlsym(tool, "kokkosp_init_library"))(0, 0, 0, NULL);
    ((void (*)(uint32_t, bool *))dlsym(tool, "kokkosp_request_tool_settings"))(1, fences);
    ((void (*)(const char *))dlsym(tool, "kokkosp_push_profile_region"))("phase");
    ((void (*)(void))dlsym(tool, "kokkosp_pop_profile_region"))();
    return puts(fences[0] ? "fences" : "no fences") < 0;
}

#ifdef WITH_MPI
#include <mpi.h>

int main(void) {
    MPI_Init(NULL, NULL);
    int status = use_tool();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize() | status;
}
#else
int main(void) { return use_tool(); }
#endif
