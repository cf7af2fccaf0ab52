#include "job/mpi/watch_collectives.h"

static uint32_t number_of_operation(MPI_Op operation) {
    uint32_t number = 1;
#define RETURN_IF_IT_IS(name)    \
    if (operation == MPI_##name) \
        return number;           \
    number++;
    WATCH_OPERATIONS(RETURN_IF_IT_IS)
    return number;
}

/* These are valid whatever the call makes of them. Under MPICH, sizes.h knows all basic types. */
static bool is_common_basic_type(MPI_Datatype type) {
    const MPI_Datatype types[] = {MPI_BYTE,    MPI_CHAR,  MPI_INT,
                                  MPI_LONG,    MPI_FLOAT, MPI_DOUBLE,
                                  MPI_INTEGER, MPI_REAL,  MPI_DOUBLE_PRECISION};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (type == types[i] && type != MPI_DATATYPE_NULL)
            return true;
    }

    return false;
}

static uint64_t size_before_call(MPI_Count count, MPI_Datatype type) {
    const struct type_size *slot = handles_size_slot(handles_current(), type);
    MPI_Count size = 0;
    if (count <= 0)
        return 0;

#ifdef MPICH_NUMVERSION
    if ((unsigned)type >> 16 == 0x4c00)
        return bytes_of(count, type);
#endif
    if (type != NO_TYPE && SHARED_LOAD(slot->type) == type)
        return (uint64_t)count * slot->bytes;
    if (is_common_basic_type(type) && PMPI(Type_size_x)(type, &size) == MPI_SUCCESS)
        return (uint64_t)count * (uint64_t)size;

    watcher->unsized_count = count;
    watcher->unsized_type = type;
    return WATCH_SIZE_TO_COME;
}

/* The two sides of an intercommunicator, and the ranks beside a root, pass different things. */
static struct watch_memo describe(struct watch_communicator *record, enum mpi_function function,
                                  const struct agreed *agreed) {
    struct watch_memo call = {
        .record = record, .what = WATCH_WHAT(function, 0, -1), .bytes = WATCH_NO_SIZE};

    if (!record->remote_size) {
        uint32_t operation = agreed->has_operation ? number_of_operation(agreed->operation) : 0;
        call.what = WATCH_WHAT(function, operation, agreed->has_root ? agreed->root : -1);
        call.what |= agreed->needs_all ? WATCH_NEEDS_ALL : 0;

        if (agreed->root_has_own_block && agreed->root == record->rank)
            call.bytes = size_before_call(agreed->root_count, agreed->root_type);
        else if (agreed->has_size)
            call.bytes = size_before_call(agreed->count, agreed->type);
    }

    call.term = watch_call_term(call.what, call.bytes);
    return call;
}

static struct watch_tally *count_in_tally(const struct watch_memo *call, uint64_t number,
                                          uint32_t site) {
    uint32_t hash = (uint32_t)hash_combine(call->term, site);
    struct watch_tally *tally =
        watch_pool_find(&watcher->tallies, (uint64_t)call->record->serial << 32 | hash | 1);

    if (!tally->count) {
        tally->first_number = number;
        tally->what = call->what;
        tally->bytes = call->bytes;
        tally->site = site;
    }

    watch_add_to_tally(tally, number);
    return tally;
}

void watch_new_collective(struct watch_memo *memo, uint32_t site, enum mpi_function function,
                          handle_bits handle, const struct agreed *agreed) {
    /* First, so that a handle that is freed meanwhile leaves the memo out of date. */
    struct watch_arguments arguments = watch_pack(site, handle, agreed);
    struct watch_communicator *record = watched.communicators[watch_slot_of(handle)];
    if (!record) {
        watcher->record->own[0].kind = WATCH_UNKNOWN;
        return;
    }

    struct watch_memo call = describe(record, function, agreed);
    uint64_t number = watch_number_collective(watcher->record, &call, site);
    if (call.bytes == WATCH_SIZE_TO_COME) {
        watcher->unsized = record;
        return;
    }

    call.tally = count_in_tally(&call, number, site);
    call.arguments = arguments;
    *memo = call;
}

void watch_add_size(void) {
    struct watch_communicator *record = watcher->unsized;
    const struct watch_operation *own = &watcher->record->own[0];
    watcher->unsized = NULL;
    if (SHARED_LOAD(record->serial) != own->communicator)
        return;

    struct watch_collective entry = record->ring[own->number % WATCH_RING];
    uint64_t bytes = bytes_of(watcher->unsized_count, watcher->unsized_type);
    struct watch_memo call = {.record = record,
                              .what = entry.what,
                              .bytes = bytes,
                              .term = watch_call_term(entry.what, bytes)};

    watch_put_in_ring(&call, own->number, entry.site);
    count_in_tally(&call, own->number, entry.site);
}
