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

/* For a call that its site has not just made. Fills in the memo if it can. */
void watch_new_collective(struct watch_memo *memo, struct watch_arguments arguments, uint32_t site,
                          enum mpi_function function, handle_bits handle,
                          const struct agreed *agreed);
/* After the call, if the size was WATCH_SIZE_TO_COME. */
void watch_add_size(void);

/* Handles that differ do so in their low bits. A call has no operation if it has a root's block. */
HOT_INLINE struct watch_arguments watch_pack(uint32_t site, handle_bits handle,
                                             const struct agreed *agreed) {
    uint32_t other = (uint32_t)(HANDLE_BITS(agreed->operation) | HANDLE_BITS(agreed->root_type));
    uint64_t counts = (uint64_t)agreed->count + (uint64_t)agreed->root_count * 0x9e3779b1;

    return (struct watch_arguments){{
        (uint64_t)handle << 32 | site,
        (uint64_t)HANDLE_BITS(agreed->type) << 32 | other,
        counts + ((uint64_t)agreed->root << 40) + SHARED_LOAD(watch_generation),
    }};
}

HOT_INLINE void watch_put_in_ring(const struct watch_memo *call, uint64_t number, uint32_t site) {
    struct watch_collective *ring = call->record->ring, *entry = &ring[number % WATCH_RING];
    uint64_t hash = watch_next_hash(ring[(number - 1) % WATCH_RING].hash, number, call->term);

    entry->what = call->what;
    entry->bytes = call->bytes;
    entry->hash = hash;
    entry->site = site;
}

HOT_INLINE void watch_add_to_tally(struct watch_tally *tally, uint64_t number) {
    tally->count++;
    tally->number_sum += number;
    tally->last_number = number;
}

/* Gives the call its number, and returns that. */
HOT_INLINE uint64_t watch_number_collective(struct watch_thread *thread,
                                            const struct watch_memo *call, uint32_t site) {
    struct watch_communicator *record = call->record;
    uint64_t number = record->collectives;
    thread->own[0].number = number;
    thread->own[0].communicator = record->serial;
    thread->own[0].kind = WATCH_COLLECTIVE;

    watch_put_in_ring(call, number, site);
    PUBLISH(record->collectives, number + 1);
    return number;
}

/* `function` is the same for a function and its large-count twin. */
HOT_INLINE void watch_collective(const struct call *call, enum mpi_function function,
                                 handle_bits handle, struct agreed agreed) {
    uint32_t site = watch_site(call);
    struct watch_memo *memo = &watcher->memos[site / 64 % WATCH_MEMOS];
    struct watch_arguments arguments = watch_pack(site, handle, &agreed);
    struct watch_thread *thread =
        watch_enter_at(site, agreed.calls_back ? WATCH_IN_CALL : WATCH_IN_COLLECTIVE);

    const uint64_t *known = memo->arguments.words, *given = arguments.words;
    if (LIKELY(known[0] == given[0] && known[1] == given[1] && known[2] == given[2])) {
        watch_add_to_tally(memo->tally, watch_number_collective(thread, memo, site));
        return;
    }

    struct agreed copy = agreed; /* So that only this branch puts it in memory. */
    watch_new_collective(memo, arguments, site, function, handle, &copy);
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
