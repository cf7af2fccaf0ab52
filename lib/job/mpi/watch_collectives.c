#include "job/mpi/watch_collectives.h"

uint32_t watch_number_operation(MPI_Op operation) {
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

uint64_t watch_size_slowly(struct watch_communicator *record, MPI_Count count, MPI_Datatype type) {
    MPI_Count size = 0;
    if (count <= 0)
        return 0;
    if (is_common_basic_type(type) && PMPI(Type_size_x)(type, &size) == MPI_SUCCESS)
        return (uint64_t)count * (uint64_t)size;

    watcher->unsized = record;
    watcher->unsized_count = count;
    watcher->unsized_type = type;
    return WATCH_SIZE_TO_COME;
}

void watch_add_size(void) {
    struct watch_communicator *record = watcher->unsized;
    const struct watch_operation *own = &watcher->record->own[0];
    watcher->unsized = NULL;
    if (SHARED_LOAD(record->serial) != own->communicator)
        return;

    struct watch_collective entry = record->ring[own->number % WATCH_RING];
    watch_hash_collective(record, own->number, entry.what,
                          bytes_of(watcher->unsized_count, watcher->unsized_type), entry.site);
}
