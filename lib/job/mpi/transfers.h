/* One-sided calls and file I/O. */
#pragma once

#include "job/core/mpi_files.h"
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

/* What stands for a file with the mode that listens, if there is one. */
static inline int file_number(MPI_File file, bool closes) {
    const struct mpi_file_listener *listener = ACQUIRE(mpi_file_listener);
    return listener ? listener->number_of((uintptr_t)file, closes) : 0;
}

static inline void file_tell(struct mpi_file_call told) {
    const struct mpi_file_listener *listener = ACQUIRE(mpi_file_listener);
    if (listener)
        listener->take(&told);
}

static inline void file_used(enum mpi_file_action action, int file) {
    file_tell((struct mpi_file_call){.action = action, .file = file});
}

static inline void file_named(enum mpi_file_action action, const char *path, MPI_File file) {
    file_tell((struct mpi_file_call){.action = action, .path = path, .handle = (uintptr_t)file});
}

static inline enum mpi_file_action file_action(enum tracked_kind kind) {
    return kind == TRACKED_WRITE ? FILE_CALL_WRITES : FILE_CALL_READS;
}

/* The status gives the bytes, but MPIs leave it unset when none were asked for. */
static inline uint64_t file_io_count(struct call *call, enum tracked_kind kind, uint64_t asked,
                                     const MPI_Status *status) {
    uint64_t bytes = asked && status_bytes(status) < asked ? status_bytes(status) : asked;
    uint64_t written = kind == TRACKED_WRITE ? bytes : 0;
    uint64_t read = kind == TRACKED_READ ? bytes : 0;
    call_report(call, RANKTAP_FILE_IO, RANKTAP_NO_PEER, written, read, NULL);
    return bytes;
}

static inline void file_io(struct call *call, enum tracked_kind kind, MPI_File file,
                           MPI_Count count, MPI_Datatype type, const MPI_Status *status) {
    uint64_t bytes = file_io_count(call, kind, bytes_of(count, type), status);
    file_tell((struct mpi_file_call){
        .action = file_action(kind), .file = file_number(file, false), .bytes = bytes});
}

/* The entry keeps the file's number in place of a peer. */
static inline void file_io_post(enum tracked_kind kind, MPI_File file, MPI_Count count,
                                MPI_Datatype type, uint64_t key) {
    struct tracked entry = {
        .kind = (uint8_t)kind, .peer = file_number(file, false), .bytes_in = bytes_of(count, type)};
    tracked_store(key, &entry);
    file_tell((struct mpi_file_call){
        .action = file_action(kind), .file = entry.peer, .only_begins = true});
}

static inline void file_io_complete(struct call *call, const struct tracked *entry,
                                    const MPI_Status *status) {
    uint64_t bytes = file_io_count(call, entry->kind, entry->bytes_in, status);
    file_tell((struct mpi_file_call){.action = file_action(entry->kind),
                                     .file = entry->peer,
                                     .bytes = bytes,
                                     .ends_earlier = true});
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
        file_io_complete(call, &begun, status);
}
