/* The bytes of collective calls: what a rank contributes, and what it is given. They do not depend
 * on MPI's algorithm, nor on MPI_IN_PLACE. Arguments that MPI ignores are never looked at. */
#pragma once

#include "job/mpi/call.h"
#include "job/mpi/posts.h"
#include "job/mpi/sizes.h"
#include "job/mpi/traced.h"

struct moved {
    uint64_t out, in;
};

/* A buffer's blocks, one for each rank or neighbour. */
struct blocks {
    MPI_Count count;
    const void *counts; /* If each has its own. */
    size_t count_bytes; /* Of int or MPI_Count; 0 if all are alike. */
    MPI_Datatype type;
    const MPI_Datatype *types;
    bool has_types;
};

#define SAME(count_, type_) (&(struct blocks){.count = (count_), .type = (type_)})
#define EACH(counts_, type_) \
    (&(struct blocks){.counts = (counts_), .count_bytes = sizeof *(counts_), .type = (type_)})
#define TYPED(counts_, types_)                          \
    (&(struct blocks){.counts = (counts_),              \
                      .count_bytes = sizeof *(counts_), \
                      .types = (types_),                \
                      .has_types = true})

static inline struct moved moved_nothing(void) { return (struct moved){0, 0}; }

HOT_INLINE struct moved moved_both_ways(MPI_Count count, MPI_Datatype type) {
    uint64_t bytes = bytes_of(count, type);
    return (struct moved){bytes, bytes};
}

struct moved moved_bcast(MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm);
struct moved moved_reduce(MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm);
struct moved moved_exscan(MPI_Count count, MPI_Datatype type, MPI_Comm comm);
struct moved moved_reduce_scatter(const struct blocks *results, MPI_Comm comm);
struct moved moved_gather(const void *buffer, const struct blocks *own, const struct blocks *all,
                          int root, MPI_Comm comm);
struct moved moved_scatter(const struct blocks *all, const void *buffer, const struct blocks *own,
                           int root, MPI_Comm comm);
struct moved moved_allgather(const void *buffer, const struct blocks *own, const struct blocks *all,
                             MPI_Comm comm);
struct moved moved_alltoall(const void *buffer, const struct blocks *out, const struct blocks *in,
                            MPI_Comm comm);
struct moved moved_neighbor_allgather(const struct blocks *own, const struct blocks *in,
                                      MPI_Comm comm);
struct moved moved_neighbor_alltoall(const struct blocks *out, const struct blocks *in,
                                     MPI_Comm comm);

HOT_INLINE void collective_now(struct call *call, struct moved moved) {
    call_report(call, RANKTAP_COLLECTIVE, RANKTAP_NO_PEER, moved.out, moved.in, NULL);
}

/* `request` is NULL for a blocking call. */
HOT_INLINE void collective_call(struct call *call, struct moved moved, enum tracer_collective which,
                                MPI_Comm comm, int root, const MPI_Request *request) {
    TRACED(traced_set_envelope(comm, RANKTAP_NO_TAG));
    collective_now(call, moved);
    TRACED(traced_collective(which, comm, root, moved.out, moved.in, request));

    if (request && REMEMBERS_POSTS(call))
        posts_remember_collective(call->node, moved.out, moved.in, *request);
}

static inline void collective_init(struct moved moved, MPI_Request request) {
    tracked_store(REQUEST_KEY(request), &(struct tracked){.kind = TRACKED_COLLECTIVE,
                                                          .persistent = true,
                                                          .bytes_out = moved.out,
                                                          .bytes_in = moved.in});
}
