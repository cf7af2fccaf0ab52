#include "job/mpi/stray_messages.h"

#include "job/mpi/library.h"
#include "job/mpi/ucx_finalize.h"

#include <string.h>

/* MPI_Finalize deletes this attribute last, so the program can receive nothing more. The messages
 * are only taken out of the queue: receiving one could read a buffer that its sender has freed. */
static int discard_messages(MPI_Comm comm, int key, void *value, void *extra) {
    MPI_Message message;
    int found = !ucx_finalize_can_hang();
    (void)key, (void)value, (void)extra;

    while (found && PMPI(Improbe)(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &message,
                                  MPI_STATUS_IGNORE) == MPI_SUCCESS) {
    }

    return MPI_SUCCESS;
}

void stray_messages_discard_at_end(void) {
    const char *version = library_mpich_version();
    if (version && strverscmp(version, "4.1") >= 0)
        library_call_on_free(MPI_COMM_WORLD, discard_messages);
}
