/* The watched records of communicators, windows and files. They are found by the handle alone,
 * before MPI has checked it. Thread-safe; all preserve errno. */
#pragma once

#include "job/core/watched.h"
#include "job/mpi/labels.h"
#include "job/mpi/library.h"

/* A handle's label here is its record's slot. */
extern INTERNAL struct label_table watch_handles;
extern INTERNAL uint32_t watch_serials[WATCHED_SLOTS];

enum { WATCH_WORLD_SLOT = 1 };

/* 0 for one that is not known. */
HOT_INLINE uint32_t watch_slot_of(handle_bits handle) {
    if (LIKELY(handle == HANDLE_BITS(MPI_COMM_WORLD)))
        return WATCH_WORLD_SLOT;

    uint64_t guess = labels_read(labels_first_slot(&watch_handles, handle), handle);
    return LIKELY(labels_is_found(guess)) ? (uint32_t)guess
                                          : labels_find(&watch_handles, handle, 0);
}

HOT_INLINE uint32_t watch_serial_of(handle_bits handle) {
    return SHARED_LOAD(watch_serials[watch_slot_of(handle)]);
}

void watch_add_predefined(void);

/* These follow a successful call, which was made at `site` by all members of `parent`. */

/* `made` may be MPI_COMM_NULL. */
void watch_add_communicator(uint32_t site, MPI_Comm parent, MPI_Comm made);
/* For what has the members of its parent, and cannot be asked about them. */
void watch_add_twin(uint32_t site, MPI_Comm parent, handle_bits made, enum watch_object object);
/* For one that only its own members made. */
void watch_add_by_members(uint32_t site, int tag, MPI_Comm made);

void watch_rename(MPI_Comm comm);
/* `serial` is the one that the handle had before it was freed. */
void watch_remove(handle_bits handle, uint32_t serial);
