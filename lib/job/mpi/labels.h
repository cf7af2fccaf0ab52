/* Which communicator a call belongs to. Each communicator has a *label*, and the windows, files,
 * messages and requests that are made from it inherit that. A call's entry looks the label up by
 * the handle alone, so MPI is never asked about a handle that may be invalid.
 *
 * Nothing here takes a lock or includes mpi.h. */
#pragma once

#include "base/hash.h"
#include "job/mpi/entry.h"

/* A label holds the communicator's number (records.h) and its group: the row of the report that it
 * shares with others that one place made. 0 stands for no communicator. */
enum { LABEL_PART_BITS = 12, LABEL_PART_LIMIT = 1 << LABEL_PART_BITS, LABEL_BITS = 24 };
#define LABEL(number, group) ((uint32_t)(number) << LABEL_PART_BITS | (uint32_t)(group))
#define LABEL_NUMBER(label) ((label) >> LABEL_PART_BITS & (LABEL_PART_LIMIT - 1))
#define LABEL_GROUP(label) ((label) & (LABEL_PART_LIMIT - 1))
/* Beside the first request's label: the call's others differ. See mixed_requests.h. */
enum { LABEL_MIXED = 1 << LABEL_BITS };

#define HANDLE_BITS(handle) ((handle_bits)(uintptr_t)(handle))

/* Each slot has the low bits of a handle, and then its label. A handle is in one of the few slots
 * that follow its hash. Requests are never taken out, since MPI soon uses their handles again. */
enum { LABEL_SLOT_BITS = 14, LABEL_PROBES = 8, LABEL_ADDRESS_SLOTS = 1024 };
struct label_table {
    uint64_t slots[(1 << LABEL_SLOT_BITS) + LABEL_PROBES];
};

extern INTERNAL struct label_table labels_of_communicators, labels_of_others;
/* MPI gives one handle to all requests that are complete at once, or a few neighbouring ones. Such
 * requests are told apart by where the program keeps them. */
extern INTERNAL handle_bits labels_shared_request;
extern INTERNAL uint64_t labels_by_address[LABEL_ADDRESS_SLOTS];

/* Once on, it stays on. */
extern INTERNAL bool labels_are_on;
/* Of this thread's latest call that had a handle. */
extern INTERNAL THREAD_LOCAL uint32_t call_label;

/* By group: the size class of its communicators' ranks; 0 if that is the job's own, or unknown. */
extern INTERNAL uint8_t labels_rank_class[LABEL_PART_LIMIT];

/* In place of entry_sites; NULL for a function that is given no handle. */
extern INTERNAL const any_function entry_labelled_sites[FUNCTION_COUNT];
/* The functions that have no lean wrapper which labels what they make. */
extern INTERNAL const bool labels_need_general_wrapper[FUNCTION_COUNT];

HOT_INLINE uint64_t *labels_first_slot(struct label_table *table, uint64_t handle) {
    return &table->slots[handle * HASH_MULTIPLIER >> (64 - LABEL_SLOT_BITS)];
}

HOT_INLINE uint64_t *labels_address_slot(const handle_bits *request) {
    return &labels_by_address[(uintptr_t)request / sizeof *request % LABEL_ADDRESS_SLOTS];
}

HOT_INLINE bool labels_is_shared(handle_bits request) {
    return (request ^ SHARED_LOAD(labels_shared_request)) < 16;
}

/* The label, if the slot is that handle's. Otherwise a value that labels_is_found refuses. */
HOT_INLINE uint64_t labels_read(const uint64_t *slot, uint64_t handle) {
    return SHARED_LOAD(*slot) ^ handle << LABEL_BITS;
}

HOT_INLINE bool labels_is_found(uint64_t guess) { return guess < 1 << LABEL_BITS; }

/* A guess looks in one slot only. Where it fails, the labels_of_ function of that name is asked. */

HOT_INLINE uint64_t labels_guess_communicator(handle_bits comm) {
    return labels_read(labels_first_slot(&labels_of_communicators, comm), comm);
}

HOT_INLINE uint64_t labels_guess_other(handle_bits handle) {
    return labels_read(labels_first_slot(&labels_of_others, handle), handle);
}

HOT_INLINE uint64_t labels_guess_request(const handle_bits *request) {
    if (labels_is_shared(*request))
        return labels_read(labels_address_slot(request), (uintptr_t)request);
    return labels_guess_other(*request);
}

HOT_INLINE uint64_t labels_guess_requests(int count, const handle_bits *requests) {
    uint64_t common = 0;
    for (int i = 0; requests && i < count; i++) {
        uint64_t label = labels_guess_request(&requests[i]);
        if (label == common || !label)
            continue;
        if (common)
            return LABEL_MIXED;
        common = label;
    }

    return common;
}

/* For a handle that a call takes by its address. */
HOT_INLINE handle_bits labels_handle_at(word address) {
    return address ? *(const handle_bits *)address : 0; /* NOLINT(performance-no-int-to-ptr) */
}

/* One that was made unseen is in JOURNAL_GROUP_UNKNOWN. */
uint32_t labels_of_communicator(handle_bits comm);
uint32_t labels_of_other(handle_bits handle);
uint32_t labels_of_request(const handle_bits *request);
uint32_t labels_of_requests(int count, const handle_bits *requests);

uint32_t labels_find(struct label_table *table, handle_bits handle, uint32_t otherwise);
void labels_set(struct label_table *table, handle_bits handle, uint32_t label);
/* Unless the handle has another label by now: MPI may have given it to a new communicator. */
void labels_remove(struct label_table *table, handle_bits handle, uint32_t label);

HOT_INLINE void labels_set_request(const handle_bits *request, uint32_t label) {
    if (labels_is_shared(*request))
        SHARED_STORE(*labels_address_slot(request),
                     (uint64_t)(uintptr_t)request << LABEL_BITS | label);
    if (UNLIKELY(labels_guess_other(*request) != label))
        labels_set(&labels_of_others, *request, label);
}
