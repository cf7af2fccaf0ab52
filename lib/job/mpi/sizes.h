/* Bytes from counts and from statuses. The arguments must be ones that MPI has just accepted. */
#pragma once

#include "job/mpi/handles.h"

/* For a type that is not cached. */
uint64_t sizes_look_up(MPI_Count count, MPI_Datatype type);
/* Saves the size of a type that is about to be freed, if these handles have it noted. */
void sizes_save(struct handles *handles, MPI_Datatype type);
/* Takes a type out of every thread's cache: MPI reuses handles. */
void sizes_forget(MPI_Datatype type);

/* The type must be one that the current call has noted. */
HOT_INLINE uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
#ifdef MPICH_NUMVERSION
    /* MPICH's ABI puts a basic type's size in its handle. */
    if (LIKELY((unsigned)type >> 16 == 0x4c00))
        return (uint64_t)count * ((unsigned)type >> 8 & 0xff);
#endif
    const struct type_size *slot = handles_size_slot(handles_current(), type);
    if (LIKELY(SHARED_LOAD(slot->type) == type))
        return (uint64_t)count * slot->bytes;
    return sizes_look_up(count, type);
}

/* The fields are read directly where the ABI fixes them: the calls cost as much as the clock. */
HOT_INLINE uint64_t status_bytes(const MPI_Status *status) {
#if defined(MPICH_NUMVERSION)
    return (uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 |
           (unsigned)status->count_lo;
#elif defined(OPEN_MPI)
    return status->_ucount;
#else
    MPI_Count bytes = 0;
    PMPI(Get_elements_x)(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
#endif
}

HOT_INLINE bool status_cancelled(const MPI_Status *status) {
#if defined(MPICH_NUMVERSION)
    return status->count_hi_and_cancelled & 1;
#elif defined(OPEN_MPI)
    return status->_cancelled;
#else
    int cancelled = 0;
    PMPI(Test_cancelled)(status, &cancelled);
    return cancelled;
#endif
}

/* That of MPI_Isendrecv. MPICH leaves it empty, under the standard ABI too. */
#ifdef OPEN_MPI
enum { STATUS_OF_EXCHANGE_IS_FILLED = true };
#else
enum { STATUS_OF_EXCHANGE_IS_FILLED = false };
#endif

static inline bool error_has_class(int code, int wanted) {
    int found = MPI_SUCCESS;
    return PMPI(Error_class)(code, &found) == MPI_SUCCESS && found == wanted;
}
