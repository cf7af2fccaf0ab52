/* Watching collective calls: each is numbered and hashed before it is made. See watch.h. */
#pragma once

#include "job/mpi/watch.h"

/* What the members of a call must agree on. Rules name only the fields that apply. */
struct agreed {
    bool needs_all;  /* See WATCH_NEEDS_ALL. */
    bool calls_back; /* It may run the program's callbacks. */
    bool has_root, has_operation, has_size;
    int root;
    MPI_Op operation;
    MPI_Count count; /* With the type, one block. */
    MPI_Datatype type;
    bool root_has_own_block; /* The root's is given by these: */
    MPI_Count root_count;
    MPI_Datatype root_type;
};

#define NEEDS_ALL .needs_all = true
#define CALLS_BACK .calls_back = true
#define ROOT(root_) .has_root = true, .root = (root_)
#define OPERATION(operation_) .has_operation = true, .operation = (operation_)
#define BLOCK(count_, type_) .has_size = true, .count = (count_), .type = (type_)
#define ROOT_BLOCK(count_, type_) \
    .root_has_own_block = true, .root_count = (count_), .root_type = (type_)

uint32_t watch_number_operation(MPI_Op operation);
/* For a type that this thread has not sized yet. */
uint64_t watch_size_slowly(struct watch_communicator *record, MPI_Count count, MPI_Datatype type);
/* After the call, if the size was WATCH_SIZE_TO_COME. */
void watch_add_size(void);

HOT_INLINE uint64_t watch_size(struct watch_communicator *record, MPI_Count count,
                               MPI_Datatype type) {
#ifdef MPICH_NUMVERSION
    if (LIKELY((unsigned)type >> 16 == 0x4c00))
        return bytes_of(count, type);
#endif
    const struct type_size *slot = handles_size_slot(handles_current(), type);
    if (LIKELY(SHARED_LOAD(slot->type) == type))
        return (uint64_t)count * slot->bytes;
    return watch_size_slowly(record, count, type);
}

HOT_INLINE void watch_add_to_tally(uint32_t serial, uint64_t number, uint64_t what, uint64_t bytes,
                                   uint32_t site) {
    uint32_t hash = (uint32_t)((what + (bytes << 20) + site) * HASH_MULTIPLIER >> 32);
    struct watch_tally *tally =
        watch_pool_find(&watcher->tallies, (uint64_t)serial << 32 | hash | 1);

    if (UNLIKELY(!tally->count)) {
        tally->first_number = number;
        tally->what = what;
        tally->bytes = bytes;
        tally->site = site;
    }

    tally->count++;
    tally->number_sum += number;
    tally->last_number = number;
}

HOT_INLINE void watch_hash_collective(struct watch_communicator *record, uint64_t number,
                                      uint64_t what, uint64_t bytes, uint32_t site) {
    struct watch_collective *entry = &record->ring[number % WATCH_RING];
    entry->what = what;
    entry->bytes = bytes;
    entry->hash =
        watch_next_hash(record->ring[(number - 1) % WATCH_RING].hash, number, what, bytes);
    entry->site = site;

    if (LIKELY(bytes != WATCH_SIZE_TO_COME))
        watch_add_to_tally(record->serial, number, what, bytes, site);
}

/* `function` is the same for a function and its large-count twin. */
HOT_INLINE void watch_collective(const struct call *call, enum mpi_function function,
                                 handle_bits handle, struct agreed agreed) {
    struct watch_communicator *record = watched.communicators[watch_slot_of(handle)];
    struct watch_thread *thread =
        watch_enter(call, agreed.calls_back ? WATCH_IN_CALL : WATCH_IN_COLLECTIVE);
    thread->own[1].kind = WATCH_NOTHING;
    if (UNLIKELY(!record)) {
        thread->own[0].kind = WATCH_UNKNOWN;
        return;
    }

    /* The two sides of an intercommunicator, and the ranks beside a root, pass different things. */
    uint64_t what = WATCH_WHAT(function, 0, -1), bytes = WATCH_NO_SIZE;
    if (LIKELY(!record->remote_size)) {
        uint32_t operation = 0;
        if (agreed.has_operation)
            operation = agreed.operation == MPI_SUM ? 1 : watch_number_operation(agreed.operation);

        what = WATCH_WHAT(function, operation, agreed.has_root ? agreed.root : -1);
        what |= agreed.needs_all ? WATCH_NEEDS_ALL : 0;
        if (agreed.root_has_own_block && agreed.root == record->rank)
            bytes = watch_size(record, agreed.root_count, agreed.root_type);
        else if (agreed.has_size)
            bytes = watch_size(record, agreed.count, agreed.type);
    }

    uint64_t number = record->collectives;
    thread->own[0].number = number;
    thread->own[0].communicator = record->serial;
    thread->own[0].kind = WATCH_COLLECTIVE;

    watch_hash_collective(record, number, what, bytes, watch_site(call));
    PUBLISH(record->collectives, number + 1);
}

/* After such a call has succeeded, and while its handles may be asked about. */
HOT_INLINE void watch_finish_collective(void) {
    if (UNLIKELY(watcher->unsized))
        watch_add_size();
}

/* After the nonblocking form. */
HOT_INLINE void watch_post_collective(const struct call *call, MPI_Request request) {
    const struct watch_operation *own = &watcher->record->own[0];
    struct watch_operation *post = watch_post(watch_site(call), request);
    post->number = own->number;
    post->communicator = own->communicator;
    post->kind = own->kind;
}
