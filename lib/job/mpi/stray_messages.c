#include "job/mpi/stray_messages.h"

#include "job/mpi/library.h"
#include "job/mpi/ucx_finalize.h"

#include <string.h>

/* A message of this size is sent whole. Receiving a larger one could read a buffer that its sender
 * has freed, so that is only taken out of the queue, and MPICH prints that it is pending. */
enum { SMALL_BYTES = 1024 };

/* It does not wait, since the sender may take part in nothing more. */
static void receive_if_small(MPI_Message *message, const MPI_Status *status) {
    static char room[SMALL_BYTES];
    MPI_Request request;
    int bytes = MPI_UNDEFINED, done;

    PMPI(Get_count)(status, MPI_BYTE, &bytes);
    if (bytes != MPI_UNDEFINED && bytes <= SMALL_BYTES &&
        PMPI(Imrecv)(room, bytes, MPI_BYTE, message, &request) == MPI_SUCCESS)
        PMPI(Test)(&request, &done, MPI_STATUS_IGNORE);
}

/* MPI_Finalize deletes this attribute last, so the program can receive nothing more. */
static int discard_messages(MPI_Comm comm, int key, void *value, void *extra) {
    (void)key, (void)value, (void)extra;
    if (ucx_finalize_can_hang())
        return MPI_SUCCESS;

    MPI_Message message;
    MPI_Status status;
    int found;

    while (PMPI(Improbe)(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &message, &status) ==
               MPI_SUCCESS &&
           found)
        receive_if_small(&message, &status);

    return MPI_SUCCESS;
}

void stray_messages_discard_at_end(void) {
    const char *version = library_mpich_version();
    if (version && strverscmp(version, "4.1") >= 0)
        library_call_on_free(MPI_COMM_WORLD, discard_messages);
}
