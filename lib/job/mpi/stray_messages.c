#include "job/mpi/stray_messages.h"

#include "job/mpi/library.h"
#include "job/mpi/ucx_finalize.h"

#include <string.h>

/* A message of this size has arrived whole. Receiving a larger one could read a buffer that its
 * sender has freed, so that is only taken out of the queue, and MPICH prints that it is pending. */
enum { SMALL_BYTES = 1024 };

/* MPI_Finalize deletes this attribute last, so the program can receive nothing more. */
static int discard_messages(MPI_Comm comm, int key, void *value, void *extra) {
    (void)key, (void)value, (void)extra;
    if (ucx_finalize_can_hang())
        return MPI_SUCCESS;

    MPI_Message message;
    MPI_Status status;
    int found, bytes;
    char room[SMALL_BYTES];

    while (PMPI(Improbe)(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &message, &status) ==
               MPI_SUCCESS &&
           found) {
        PMPI(Get_count)(&status, MPI_BYTE, &bytes);
        if (bytes != MPI_UNDEFINED && bytes <= SMALL_BYTES)
            PMPI(Mrecv)(room, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    }

    return MPI_SUCCESS;
}

void stray_messages_discard_at_end(void) {
    const char *version = library_mpich_version();
    if (version && strverscmp(version, "4.1") >= 0)
        library_call_on_free(MPI_COMM_WORLD, discard_messages);
}
