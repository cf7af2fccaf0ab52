/* What a tracer is told: a mode that follows each thread's frames and MPI operations in order. A
 * thread with a tracer leaves the fast paths, so a run without one pays nothing for this. */
#pragma once

#include <ranktap/mode.h>

struct tracer_group {
    uint64_t key; /* A hash of the members. */
    uint32_t count;
    uint32_t ranks[]; /* World ranks. */
};

enum { TRACER_WORLD_KEY = 1, TRACER_SELF_KEY };

/* Lives as long as the process. */
struct tracer_communicator {
    uint64_t key;                              /* Equal on all its members. */
    const struct tracer_group *local, *remote; /* The second is NULL but for intercommunicators. */
};

enum tracer_kind { TRACER_SEND, TRACER_RECEIVE, TRACER_COLLECTIVE, TRACER_ONE_SIDED, TRACER_FILE };

enum tracer_stage { TRACER_BLOCKING, TRACER_POSTED, TRACER_COMPLETED, TRACER_CANCELLED };

/* X(MPI's name, OTF2's operation, the role of its region) */
#define TRACER_COLLECTIVES(X)                                   \
    X(Barrier, BARRIER, BARRIER)                                \
    X(Bcast, BCAST, COLL_ONE2ALL)                               \
    X(Scatter, SCATTER, COLL_ONE2ALL)                           \
    X(Scatterv, SCATTERV, COLL_ONE2ALL)                         \
    X(Reduce, REDUCE, COLL_ALL2ONE)                             \
    X(Gather, GATHER, COLL_ALL2ONE)                             \
    X(Gatherv, GATHERV, COLL_ALL2ONE)                           \
    X(Allreduce, ALLREDUCE, COLL_ALL2ALL)                       \
    X(Allgather, ALLGATHER, COLL_ALL2ALL)                       \
    X(Allgatherv, ALLGATHERV, COLL_ALL2ALL)                     \
    X(Alltoall, ALLTOALL, COLL_ALL2ALL)                         \
    X(Alltoallv, ALLTOALLV, COLL_ALL2ALL)                       \
    X(Alltoallw, ALLTOALLW, COLL_ALL2ALL)                       \
    X(Reduce_scatter, REDUCE_SCATTER, COLL_ALL2ALL)             \
    X(Reduce_scatter_block, REDUCE_SCATTER_BLOCK, COLL_ALL2ALL) \
    X(Scan, SCAN, COLL_OTHER)                                   \
    X(Exscan, EXSCAN, COLL_OTHER)                               \
    X(Comm_create, CREATE_HANDLE, COLL_OTHER)                   \
    X(Neighbor_allgather, ALLGATHER, COLL_OTHER)                \
    X(Neighbor_allgatherv, ALLGATHERV, COLL_OTHER)              \
    X(Neighbor_alltoall, ALLTOALL, COLL_OTHER)                  \
    X(Neighbor_alltoallv, ALLTOALLV, COLL_OTHER)                \
    X(Neighbor_alltoallw, ALLTOALLW, COLL_OTHER)

#define TRACER_COLLECTIVE_NUMBER(name, operation, role) TRACER_##name,
enum tracer_collective { TRACER_COLLECTIVES(TRACER_COLLECTIVE_NUMBER) };

#define TRACER_HAS_ROOT(which) ((which) >= TRACER_Bcast && (which) <= TRACER_Gatherv)

/* In place of a root. The last two are for the root's side of an intercommunicator. */
enum { TRACER_NO_ROOT = -1, TRACER_IS_ROOT = -2, TRACER_BESIDE_ROOT = -3 };

/* One step of what an MPI call moves. The bytes are those that comm.stats has just counted. */
struct tracer_operation {
    const struct tracer_communicator *communicator;
    uint64_t request; /* Unique in the process; 0 for a blocking operation. */
    uint64_t bytes_out, bytes_in;
    int partner; /* The peer or the root, as the communicator numbers it. */
    int tag;     /* Of a collective: its number among the communicator's persistent ones, or 0. */
    uint8_t kind, stage, collective;
    bool failed; /* It ended in an error, so it has moved nothing. */
};

/* A mode's rising counters. Lives as long as the process. */
struct tracer_counters {
    uint32_t count;
    struct {
        const char *name, *unit;
    } each[];
};

/* Communication among all ranks, on ranktap's own communicator. */
struct tracer_participants {
    bool (*all)(bool mine);
    bool (*broadcast)(void *bytes, size_t length); /* From rank 0. */
    bool (*allgather)(const void *mine, void *all, size_t length_of_each);
    bool (*send)(uint32_t rank, const void *bytes, size_t length);
    /* Takes the message even where it fails because `length` is too short. */
    bool (*receive)(uint32_t rank, void *bytes, size_t length);
    bool (*add_up)(uint64_t *values, size_t count); /* Replaces each by its sum over the ranks. */
};

/* A frame's kind is a ranktap_frame_kind, or this. */
enum { TRACER_LIBRARY_CALL = 0 };

struct stream; /* One thread's events. It is the `local` of the tracer's scope on that thread. */

/* These run on the stream's own thread. They preserve errno, and keep to integers. Names live as
 * long as the process. */
struct tracer_events {
    /* Pausing leaves all frames. */
    void (*set_recording)(struct stream *, bool recording, uint64_t ticks);
    void (*enter)(struct stream *, const char *name, unsigned kind, uint64_t ticks);
    void (*leave)(struct stream *, uint64_t ticks);
    void (*operation)(struct stream *, const struct tracer_operation *);
    /* Counters that were read just before the next enter or leave. */
    void (*reading)(struct stream *, const struct tracer_counters *, const uint64_t *values);
};
