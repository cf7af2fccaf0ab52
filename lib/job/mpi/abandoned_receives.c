#include "job/mpi/abandoned_receives.h"

#include "job/core/scripts.h"
#include "job/mpi/tracked.h"

#include <string.h>

static bool world_has_attribute;

void abandoned_receives_notice_attribute(MPI_Comm comm) {
    if (comm == MPI_COMM_WORLD)
        SHARED_STORE(world_has_attribute, true);
}

/* MPICH deletes the attributes of MPI_COMM_WORLD after the merge, and their callbacks may still
 * wait for a receive. Those of mpi4py, which always has some, do not. */
static bool callback_may_wait(void) {
    return SHARED_LOAD(world_has_attribute) && !ACQUIRE(script_reader);
}

/* Other MPIs, and MPICH's older device, go on receiving in MPI_Finalize. A sender may be waiting
 * for that there, and would wait for ever if the receive were cancelled. */
static bool finalize_receives_nothing(void) {
    const char *version = library_mpich_version();
    return version && strstr(version, "ch4:");
}

/* Returns the handler that the communicator had. */
static MPI_Errhandler ignore_errors(MPI_Comm comm) {
    MPI_Errhandler handler = MPI_ERRORS_ARE_FATAL;
    PMPI(Comm_get_errhandler)(comm, &handler);
    PMPI(Comm_set_errhandler)(comm, MPI_ERRORS_RETURN);
    return handler;
}

static void restore_errors(MPI_Comm comm, MPI_Errhandler handler) {
    PMPI(Comm_set_errhandler)(comm, handler);
    PMPI(Errhandler_free)(&handler);
}

/* The requests are not freed, so MPI finds as many left over as it would without us. */
static void cancel_all(void) {
    tracked_lock();
    for (size_t i = 0; i <= tracked_table.mask; i++) {
        for (const struct tracked *entry = tracked_table.buckets[i]; entry; entry = entry->next) {
            MPI_Request request = REQUEST_OF_KEY(entry->key);
            if (entry->kind == TRACKED_RECEIVE && entry->active && !entry->claimed)
                PMPI(Cancel)(&request);
        }
    }
    tracked_unlock();
}

void abandoned_receives_cancel(void) {
    if (!finalize_receives_nothing() || callback_may_wait())
        return;

    /* A handle is stale if PMPI_Wait completed it. Where that error goes depends on the version. */
    MPI_Errhandler of_world = ignore_errors(MPI_COMM_WORLD), of_self = ignore_errors(MPI_COMM_SELF);
    cancel_all();
    restore_errors(MPI_COMM_SELF, of_self);
    restore_errors(MPI_COMM_WORLD, of_world);
}
