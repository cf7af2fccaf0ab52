/* The calls that free communicators and datatypes. MPI is asked about a handle only if another call
 * has noted it (handles.h), so freeing an invalid one raises no error but the program's own. */
#include "job/mpi/call.h"
#include "job/mpi/communicators.h"
#include "job/mpi/identities.h"
#include "job/mpi/records.h"
#include "job/mpi/sizes.h"
#include "job/mpi/traced.h"
#include "job/mpi/watch.h"

static void save_communicator(struct handles *handles, MPI_Comm comm) {
    if (SHARED_LOAD(handles->comm) != comm)
        return;

    handles_lock(handles);
    if (__sync_bool_compare_and_swap(&handles->comm, comm, NO_COMM)) {
        struct communicator *saved = &handles->freed_comm;
        communicator_save(saved, comm);
        saved->identity = SHARED_LOAD(traced_is_on) ? identity_look_up(comm, saved->size) : NULL;
        saved->has_identity = true;
    }
    handles_unlock(handles);
}

/* These two return the handle, or NO_COMM or NO_TYPE if there is none. `own` is NULL for a call
 * that is not counted, which must save for the others all the same. */
static MPI_Comm before_freeing_communicator(struct handles *own, const MPI_Comm *given) {
    if (!given || *given == NO_COMM || *given == MPI_COMM_NULL)
        return NO_COMM;

    int saved_errno = errno;
    if (own) /* They are those of a call that has ended. */
        handles_drop_notes(own);
    for (struct handles *handles = handles_first(); handles; handles = handles->next)
        save_communicator(handles, *given);
    errno = saved_errno;

    /* Only now, or a thread could cache it again before its note was taken. */
    communicator_forget(*given);
    return *given;
}

static MPI_Datatype before_freeing_type(struct handles *own, const MPI_Datatype *given) {
    if (!given || *given == NO_TYPE || *given == MPI_DATATYPE_NULL)
        return NO_TYPE;

    int saved_errno = errno;
    if (own)
        handles_drop_notes(own);
    for (struct handles *handles = handles_first(); handles; handles = handles->next)
        sizes_save(handles, *given);
    errno = saved_errno;

    sizes_forget(*given);
    return *given;
}

/* Freeing is collective by the standard, but no MPI waits in it, and programs rely on that. */
HOT_INLINE uint32_t begin_watched_free(const struct call *call, MPI_Comm freed) {
    WATCHED(watch_other(call));
    return call->watches ? watch_serial_of(HANDLE_BITS(freed)) : 0;
}

/* Delete callbacks may have used the handle, so it is forgotten again. */
HOT_INLINE int end_freeing_communicator(struct call *call, MPI_Comm freed, uint32_t label,
                                        uint32_t serial, int result) {
    communicator_forget(freed);
    WATCHED(watch_leave(call));
    if (serial && result == MPI_SUCCESS)
        watch_remove(HANDLE_BITS(freed), serial);
    if (label && result == MPI_SUCCESS)
        records_remove(freed, label);

    call_end(call);
    return result;
}

HOT_INLINE int body_Comm_free(struct call *call, MPI_Comm *comm) {
    MPI_Comm freed = before_freeing_communicator(call_handles(call), comm);
    uint32_t label = call_label;
    uint32_t serial = begin_watched_free(call, freed);
    return end_freeing_communicator(call, freed, label, serial, CALL_MPI(call, Comm_free, comm));
}
CALL_WRAPPERS(Comm_free, (MPI_Comm * comm), comm)

HOT_INLINE int body_Comm_disconnect(struct call *call, MPI_Comm *comm) {
    MPI_Comm freed = before_freeing_communicator(call_handles(call), comm);
    uint32_t label = call_label;
    uint32_t serial = begin_watched_free(call, freed);
    return end_freeing_communicator(call, freed, label, serial,
                                    CALL_MPI(call, Comm_disconnect, comm));
}
CALL_WRAPPERS(Comm_disconnect, (MPI_Comm * comm), comm)

HOT_INLINE int body_Type_free(struct call *call, MPI_Datatype *type) {
    MPI_Datatype freed = before_freeing_type(call_handles(call), type);
    int result = CALL_MPI(call, Type_free, type);
    sizes_forget(freed);
    call_end(call);
    return result;
}
CALL_WRAPPERS(Type_free, (MPI_Datatype * type), type)

/* The type that had this handle before may have been freed unseen, by PMPI_Type_free. */
HOT_INLINE int body_Type_commit(struct call *call, MPI_Datatype *type) {
    int result = CALL_MPI(call, Type_commit, type);
    if (result == MPI_SUCCESS && type)
        sizes_forget(*type);
    call_end(call);
    return result;
}
CALL_WRAPPERS(Type_commit, (MPI_Datatype * type), type)
