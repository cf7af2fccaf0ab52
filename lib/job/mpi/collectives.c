#include "job/mpi/collectives.h"

#include "job/mpi/communicators.h"

static MPI_Count block_count(const struct blocks *blocks, int index) {
    if (!blocks->count_bytes)
        return blocks->count;
    return blocks->count_bytes == sizeof(int) ? ((const int *)blocks->counts)[index]
                                              : ((const MPI_Count *)blocks->counts)[index];
}

static uint64_t block_bytes(const struct blocks *blocks, int index) {
    return bytes_of(block_count(blocks, index),
                    blocks->has_types ? blocks->types[index] : blocks->type);
}

static uint64_t all_bytes(const struct blocks *blocks, int count) {
    if (!blocks->count_bytes)
        return bytes_of(blocks->count * count, blocks->type);

    if (!blocks->has_types) {
        MPI_Count elements = 0;
        for (int i = 0; i < count; i++)
            elements += block_count(blocks, i);
        return bytes_of(elements, blocks->type);
    }

    uint64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += block_bytes(blocks, i);
    return bytes;
}

static bool is_in_place(const void *buffer) { return buffer == MPI_IN_PLACE; }

static struct moved reversed(struct moved moved) { return (struct moved){moved.in, moved.out}; }

/* On an intercommunicator the root's group only collects, and the other group only contributes. */
static bool is_root(const struct communicator *comm, int root) {
    return comm->is_inter ? root == MPI_ROOT : root == comm->rank;
}

static bool is_member(const struct communicator *comm, int root) {
    return !comm->is_inter || root >= 0;
}

struct moved moved_bcast(MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm) {
    if (root == MPI_PROC_NULL)
        return moved_nothing();

    struct moved moved = {bytes_of(count, type), 0};
    return is_root(communicator_of(comm), root) ? moved : reversed(moved);
}

struct moved moved_reduce(MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm) {
    const struct communicator *known = communicator_of(comm);
    struct moved moved = moved_nothing();

    if (is_member(known, root))
        moved.out = bytes_of(count, type);
    if (is_root(known, root))
        moved.in = bytes_of(count, type);
    return moved;
}

struct moved moved_exscan(MPI_Count count, MPI_Datatype type, MPI_Comm comm) {
    uint64_t bytes = bytes_of(count, type);
    return (struct moved){bytes, communicator_of(comm)->rank ? bytes : 0};
}

struct moved moved_reduce_scatter(const struct blocks *results, MPI_Comm comm) {
    const struct communicator *known = communicator_of(comm);
    return (struct moved){all_bytes(results, known->size), block_bytes(results, known->rank)};
}

struct moved moved_gather(const void *buffer, const struct blocks *own, const struct blocks *all,
                          int root, MPI_Comm comm) {
    const struct communicator *known = communicator_of(comm);
    struct moved moved = {0, is_root(known, root) ? all_bytes(all, known->partners) : 0};
    if (is_member(known, root))
        moved.out = is_in_place(buffer) && is_root(known, root) ? block_bytes(all, known->rank)
                                                                : block_bytes(own, 0);
    return moved;
}

struct moved moved_scatter(const struct blocks *all, const void *buffer, const struct blocks *own,
                           int root, MPI_Comm comm) {
    return reversed(moved_gather(buffer, own, all, root, comm));
}

struct moved moved_allgather(const void *buffer, const struct blocks *own, const struct blocks *all,
                             MPI_Comm comm) {
    const struct communicator *known = communicator_of(comm);
    return (struct moved){is_in_place(buffer) ? block_bytes(all, known->rank) : block_bytes(own, 0),
                          all_bytes(all, known->partners)};
}

struct moved moved_alltoall(const void *buffer, const struct blocks *out, const struct blocks *in,
                            MPI_Comm comm) {
    int partners = communicator_of(comm)->partners;
    return (struct moved){all_bytes(is_in_place(buffer) ? in : out, partners),
                          all_bytes(in, partners)};
}

/* The blocks of the first `most` neighbours that exist. */
static uint64_t neighbor_bytes(const struct blocks *blocks, const struct neighbors *neighbors,
                               int most) {
    uint64_t total = 0;
    for (int i = 0; i < neighbors->count && most > 0; i++) {
        if (neighbors->ranks[i] != MPI_PROC_NULL) {
            total += block_bytes(blocks, i);
            most--;
        }
    }

    return total;
}

struct moved moved_neighbor_allgather(const struct blocks *own, const struct blocks *in,
                                      MPI_Comm comm) {
    const struct communicator *known = communicator_with_neighbors(comm);
    return (struct moved){neighbor_bytes(own, &known->destinations, 1),
                          neighbor_bytes(in, &known->sources, INT_MAX)};
}

struct moved moved_neighbor_alltoall(const struct blocks *out, const struct blocks *in,
                                     MPI_Comm comm) {
    const struct communicator *known = communicator_with_neighbors(comm);
    return (struct moved){neighbor_bytes(out, &known->destinations, INT_MAX),
                          neighbor_bytes(in, &known->sources, INT_MAX)};
}
