/* Bytes from counts and from statuses. The arguments must be ones that MPI has just accepted. */
#pragma once

#include "mpi/library.h"

HOT_INLINE uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {

#ifdef MPICH_NUMVERSION
    /* MPICH's ABI puts a basic type's size in its handle. */
    if (LIKELY((unsigned)type >> 16 == 0x4c00))
        return (uint64_t)count * ((unsigned)type >> 8 & 0xff);
#endif
    MPI_Count size = 0;
    /* MPICH 5 reports success for a refused call once the program's error handler has returned. */
    if (count > 0 && type != MPI_DATATYPE_NULL)
        PMPI(Type_size_x)(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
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

#ifdef MPICH_NUMVERSION
enum { STATUS_OF_EXCHANGE_IS_FILLED = false }; /* That of MPI_Isendrecv. */
#else
enum { STATUS_OF_EXCHANGE_IS_FILLED = true };
#endif

static inline bool error_has_class(int code, int wanted) {
    int found = MPI_SUCCESS;
    return PMPI(Error_class)(code, &found) == MPI_SUCCESS && found == wanted;
}
