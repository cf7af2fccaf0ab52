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
void watch_new_collective(struct watch_memo *memo, uint32_t site, enum mpi_function function,
                          handle_bits handle, const struct agreed *agreed);
/* After the call, if the size was WATCH_SIZE_TO_COME. */
void watch_add_size(void);

/* Handles that differ do so in their low bits. A call has no operation if it has a root's block. */
HOT_INLINE struct watch_arguments watch_pack(uint32_t site, handle_bits handle,
                                             const struct agreed *agreed) {
    uint32_t other = (uint32_t)(HANDLE_BITS(agreed->operation) | HANDLE_BITS(agreed->root_type));
    uint64_t counts = (uint64_t)agreed->count + (uint64_t)agreed->root_count * 0x9e3779b1;

    return (struct watch_arguments){
        site, (uint32_t)handle, (uint32_t)HANDLE_BITS(agreed->type), other,
        counts + ((uint64_t)agreed->root << 40) + SHARED_LOAD(watch_generation)};
}

HOT_INLINE bool watch_are_same(const struct watch_arguments *a, const struct watch_arguments *b) {
    return LIKELY(a->site == b->site) && LIKELY(a->handle == b->handle) &&
           LIKELY(a->type == b->type) && LIKELY(a->other == b->other) &&
           LIKELY(a->numbers == b->numbers);
}

HOT_INLINE void watch_put_in_ring(const struct watch_memo *call, uint64_t number, uint32_t site) {
    /* In bytes, which takes fewer instructions than two indexes. */
    enum { STEP = sizeof(struct watch_collective), MASK = (WATCH_RING - 1) * STEP };
    char *ring = (char *)call->record->ring;
    uint32_t at = (uint32_t)number * STEP;
    KEEP_IN_REGISTER(at);

    struct watch_collective *entry = (void *)(ring + (at & MASK));
    uint64_t before = ((struct watch_collective *)(ring + ((at - STEP) & MASK)))->hash;

    _Static_assert(offsetof(struct watch_memo, bytes) == offsetof(struct watch_memo, what) + 8,
                   "the two are copied as one");
    memcpy(entry, (const char *)call + offsetof(struct watch_memo, what), 2 * sizeof(uint64_t));
    entry->hash = watch_next_hash(before, number, call->term);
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

/* Nodes are at least as large as a memo, so the offset of one chooses it without a division. */
HOT_INLINE struct watch_memo *watch_memo_of(struct watcher *own, uint32_t site) {
    _Static_assert(sizeof(struct watch_memo) == 64, "it must be a power of two");
    struct watch_memo *memo =
        (void *)((char *)own->memos + (site & (sizeof own->memos - sizeof *memo)));

    KEEP_IN_REGISTER(memo);
    return memo;
}

/* `function` is the same for a function and its large-count twin. */
HOT_INLINE void watch_collective(const struct call *call, enum mpi_function function,
                                 handle_bits handle, struct agreed agreed) {
    uint32_t site = watch_site(call);
    struct watcher *own = watcher_of(call);
    struct watch_thread *thread = own->record;
    watch_enter_at(thread, site, agreed.calls_back ? WATCH_IN_CALL : WATCH_IN_COLLECTIVE);

    struct watch_memo *memo = watch_memo_of(own, site);
    struct watch_arguments arguments = watch_pack(site, handle, &agreed);
    if (LIKELY(watch_are_same(&memo->arguments, &arguments))) {
        watch_add_to_tally(memo->tally, watch_number_collective(thread, memo, site));
        return;
    }

    struct agreed copy = agreed; /* So that only this branch puts it in memory. */
    watch_new_collective(memo, site, function, handle, &copy);
}

/* After such a call has succeeded, and while its handles may be asked about. */
HOT_INLINE void watch_finish_collective(const struct call *call) {
    if (UNLIKELY(watcher_of(call)->unsized))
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
