/* A PMPI tool built as mpiP is: its C and Fortran wrappers share helpers that call C's PMPI_X. It
 * prints each call that it sees, and makes calls of its own in MPI_Init and MPI_Finalize. */
#include <mpi.h>
#include <stdio.h>

#define HELPER __attribute__((noinline)) static int

static int see(const char *name, int result) {
    printf("tool saw %s\n", name);
    fflush(stdout);
    return result;
}

HELPER start(void) {
    int provided, result = PMPI_Init_thread(NULL, NULL, MPI_THREAD_SINGLE, &provided);
    PMPI_Barrier(MPI_COMM_WORLD);
    return see("MPI_Init", result);
}

HELPER barrier(MPI_Comm comm) { return see("MPI_Barrier", PMPI_Barrier(comm)); }

HELPER finish(void) {
    barrier(MPI_COMM_WORLD);
    PMPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    return PMPI_Finalize();
}

int MPI_Init(int *argc, char ***argv) {
    (void)argc, (void)argv;
    return start();
}

int MPI_Barrier(MPI_Comm comm) { return barrier(comm); }

int MPI_Finalize(void) { return finish(); }

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    see("MPI_Send", 0);
    return PMPI_Send(data, count, type, to, tag, comm);
}

void mpi_init_(int *error) { *error = start(); }

void mpi_barrier_(MPI_Fint *comm, int *error) { *error = barrier(MPI_Comm_f2c(*comm)); }

void mpi_finalize_(int *error) { *error = finish(); }

void mpi_send_(void *data, int *count, MPI_Fint *type, int *to, int *tag, MPI_Fint *comm,
               int *error) {
    *error = MPI_Send(data, *count, MPI_Type_f2c(*type), *to, *tag, MPI_Comm_f2c(*comm));
}
