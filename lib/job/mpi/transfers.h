/* One-sided calls and file I/O. */
#pragma once

#include "job/mpi/call.h"
#include "job/mpi/sizes.h"
#include "job/mpi/traced.h"

/* Counted at the origin, when posted. */
static inline void one_sided(struct call *call, int target, MPI_Count count_out, MPI_Count count_in,
                             MPI_Datatype type_out, MPI_Datatype type_in) {
    if (target != MPI_PROC_NULL)
        call_report(call, RANKTAP_ONE_SIDED, RANKTAP_NO_PEER, bytes_of(count_out, type_out),
                    bytes_of(count_in, type_in), NULL);
}

/* The status gives the bytes, but MPIs leave it unset when none were asked for. */
static inline void file_io_complete(struct call *call, enum tracked_kind kind, uint64_t asked,
                                    const MPI_Status *status) {
    uint64_t bytes = asked && status_bytes(status) < asked ? status_bytes(status) : asked;
    uint64_t written = kind == TRACKED_WRITE ? bytes : 0;
    uint64_t read = kind == TRACKED_READ ? bytes : 0;
    call_report(call, RANKTAP_FILE_IO, RANKTAP_NO_PEER, written, read, NULL);
}

static inline void file_io(struct call *call, enum tracked_kind kind, MPI_Count count,
                           MPI_Datatype type, const MPI_Status *status) {
    file_io_complete(call, kind, bytes_of(count, type), status);
}

static inline void file_io_post(enum tracked_kind kind, MPI_Count count, MPI_Datatype type,
                                uint64_t key) {
    tracked_store(key, &(struct tracked){.kind = (uint8_t)kind, .bytes_in = bytes_of(count, type)});
}

/* The end of a split collective, of which a file has at most one. */
static inline void file_io_end(struct call *call, MPI_File file, const MPI_Status *status) {
    tracked_lock();
    struct tracked *entry = tracked_find(OTHER_KEY(file));
    struct tracked begun = entry ? *entry : (struct tracked){0};
    if (entry)
        tracked_remove(entry);
    tracked_unlock();

    if (entry)
        file_io_complete(call, begun.kind, begun.bytes_in, status);
}
