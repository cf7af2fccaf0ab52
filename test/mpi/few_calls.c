/* One rank makes the same calls as few_calls.F90. With -DLOADER it is a program with no MPI, which
 * opens its last argument as Python opens a module, and runs that one's main. */
#ifdef LOADER

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    int scope = argc > 2 && strcmp(argv[1], "--global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
    void *module = dlopen(argv[argc - 1], RTLD_NOW | scope);
    if (!module) {
        puts(dlerror());
        return 1;
    }
    return ((int (*)(int, char **))dlsym(module, "main"))(argc, argv);
}

#else

#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 3; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    puts("done");
    return 0;
}

#endif
