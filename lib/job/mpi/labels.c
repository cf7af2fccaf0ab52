#include "job/mpi/labels.h"

#include "journal/format.h"

struct label_table labels_of_communicators, labels_of_others;
handle_bits labels_shared_request;
uint64_t labels_by_address[LABEL_ADDRESS_SLOTS];
bool labels_are_on;
uint8_t labels_rank_class[LABEL_PART_LIMIT];
THREAD_LOCAL uint32_t call_label;

/* NULL if the handle has none. */
static uint64_t *slot_of(struct label_table *table, handle_bits handle) {
    uint64_t *slots = labels_first_slot(table, handle);
    for (int i = 0; i < LABEL_PROBES; i++) {
        if (labels_is_found(labels_read(&slots[i], handle)))
            return &slots[i];
    }

    return NULL;
}

uint32_t labels_find(struct label_table *table, handle_bits handle, uint32_t otherwise) {
    const uint64_t *slot = slot_of(table, handle);
    uint64_t label = slot ? labels_read(slot, handle) : otherwise;
    return labels_is_found(label) ? (uint32_t)label : otherwise;
}

uint32_t labels_of_communicator(handle_bits comm) {
    return labels_find(&labels_of_communicators, comm, LABEL(0, JOURNAL_GROUP_UNKNOWN));
}

uint32_t labels_of_other(handle_bits handle) { return labels_find(&labels_of_others, handle, 0); }

/* A shared handle that the program has copied gets the label that it was last given. */
uint32_t labels_of_request(const handle_bits *request) {
    uint64_t guess = labels_guess_request(request);
    return labels_is_found(guess) ? (uint32_t)guess : labels_of_other(*request);
}

uint32_t labels_of_requests(int count, const handle_bits *requests) {
    uint32_t first = 0;
    for (int i = 0; requests && i < count; i++) {
        uint32_t label = labels_of_request(&requests[i]);
        if (first && label && label != first)
            return first | LABEL_MIXED;
        if (label)
            first = label;
    }

    return first;
}

void labels_set(struct label_table *table, handle_bits handle, uint32_t label) {
    uint64_t entry = (uint64_t)handle << LABEL_BITS | label;
    uint64_t *slots = labels_first_slot(table, handle), *own = slot_of(table, handle);

    for (int i = 0; !own && i < LABEL_PROBES; i++) {
        if (!SHARED_LOAD(slots[i]) && __sync_bool_compare_and_swap(&slots[i], 0, entry))
            return;
    }

    /* With no slot free, another handle loses its label. */
    SHARED_STORE(*(own ? own : slots), entry);
}

void labels_remove(struct label_table *table, handle_bits handle, uint32_t label) {
    uint64_t *slot = slot_of(table, handle);
    if (slot)
        __sync_bool_compare_and_swap(slot, (uint64_t)handle << LABEL_BITS | label, 0);
}
