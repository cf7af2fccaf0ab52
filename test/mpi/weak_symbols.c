/* Learns what its MPI can do from a weak symbol, as mpi4py does. */
#include <mpi.h>
#include <stdio.h>

/* Under its own name it would clash with the mpi.h that has it. */
extern int send_large(const void *buffer, MPI_Count count, MPI_Datatype type, int to, int tag,
                      MPI_Comm comm) __asm__("MPI_Send_c") __attribute__((weak));

int main(int argc, char **argv) {
    puts(send_large ? "has MPI_Send_c" : "lacks it");

    MPI_Init(&argc, &argv);
    if (send_large)
        send_large(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
