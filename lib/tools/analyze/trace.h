/* A whole trace in memory, with requests resolved and messages and collectives matched.
 *
 * Times are nanoseconds on the common clock, from the trace's first event. Ranks are world ranks.
 * Things refer to each other by their index in the trace's arrays, or by TRACE_NONE. */
#pragma once

#include "summary/functions.h"

#include <sys/param.h>

#define TRACE_NONE UINT32_MAX

/* Some of an array's items. */
struct trace_span {
    uint32_t first, count;
};

#define TRACE_EACH(index, span) \
    for (uint32_t index = (span).first; (index) < (span).first + (span).count; (index)++)

/* The attributes of nodes in `paths`, beside ATTRIBUTE_MPI. */
#define ATTRIBUTE_REGION "region"
#define ATTRIBUTE_LOOP "loop"

/* A thread entered or left a region or MPI call, and is in `path` until its next step. A thread's
 * steps always nest, and end at PROFILE_ROOT. */
struct trace_step {
    uint64_t ns;
    uint32_t path;
    bool enters;
    uint16_t work_share; /* In folded polls: the part of the time, of UINT16_MAX, between them. */
};

/* How much of `ns` spent after that step is the caller's work. */
static inline uint64_t trace_step_work_ns(struct trace_step step, uint64_t ns) {
    return step.work_share ? (uint64_t)((double)ns * step.work_share / UINT16_MAX) : 0;
}

/* An MPI call that is not inside another. The time between two calls is computation. */
struct trace_call {
    uint64_t begin_ns, end_ns;
    uint64_t inside_ns; /* Less than its length if it stands for many polls with work between. */
    uint32_t path, thread;
    struct trace_span steps;   /* Those inside it, without its own two. */
    struct trace_span actions; /* Posts come before completions. */
};

/* What a call does to an operation. A blocking call both posts and completes it. */
struct trace_action {
    uint32_t operation : 31, completes : 1;
};

enum trace_kind {
    TRACE_SEND,
    TRACE_RECEIVE,
    TRACE_COLLECTIVE,
    TRACE_VOID, /* Moved nothing that is known: cancelled, or posted and never completed. */
};

/* One rank's part in a message or a collective. */
struct trace_operation {
    uint64_t sent_bytes, received_bytes;
    uint32_t posted, completed; /* Calls. A freed request is never completed. */
    uint32_t communicator;
    uint32_t peer; /* Of a collective: its root, or TRACE_NONE. */
    uint32_t tag;  /* Of a collective: its number among the communicator's persistent ones, or 0. */
    uint32_t match; /* The operation at the other end, or the collective. */
    uint8_t kind;   /* An enum trace_kind. */
    uint8_t which;  /* Of a collective: its OTF2_CollectiveOp. */
    bool neighbors; /* The collective is with unknown neighbours only. */
};

/* Who has to wait for whom. */
enum trace_shape {
    SHAPE_BARRIER,
    SHAPE_ALL_TO_ALL,
    SHAPE_ONE_TO_ALL,
    SHAPE_ALL_TO_ONE,
    SHAPE_PREFIX,
    SHAPE_LOCAL, /* Nobody that is known: a communicator is freed, or only neighbours exchange. */
};

struct trace_collective {
    struct trace_span parts; /* In `parts`, by rank in the communicator. */
    uint32_t root;           /* The root's operation. */
    uint8_t which;           /* Its OTF2_CollectiveOp. */
    uint8_t shape;           /* An enum trace_shape. */
    bool whole;              /* Every member took part, and in the same kind of collective. */
};

struct trace_communicator {
    const char *name;
    struct trace_span members; /* In `members`. Empty if `self`. */
    uint32_t first_group;      /* An intercommunicator: how many members its first group has. */
    bool self;                 /* Each rank has its own. */
};

/* What else happened on a thread. */
struct trace_mark {
    uint64_t ns;
    enum { MARK_ITERATION, MARK_FLUSH, MARK_PAUSE, MARK_COUNTER, MARK_SAMPLE } kind;
    uint32_t what; /* An iteration's loop, as a path; the counter; a sample's place in `stacks`. */
    union {
        uint64_t end_ns; /* Of an iteration, a flush or a pause. */
        double value;    /* Of a counter. */
    };
};

static inline bool trace_mark_lasts(const struct trace_mark *mark) {
    return mark->kind < MARK_COUNTER;
}

struct trace_counter {
    const char *name, *unit;
    bool rising; /* Its values are totals so far. */
};

struct trace_thread {
    const char *name;
    uint32_t rank;
    bool device; /* A GPU's stream. */
    struct trace_span steps, calls, marks;
};

struct trace_rank {
    struct trace_span threads; /* The first is the main one. */
    uint32_t node;
    /* MPI_Init's return and MPI_Finalize's entry, or else the first and last event. */
    uint64_t begin_ns, end_ns;
    uint64_t queued_ns; /* Ready to run, but without a CPU; 0 if the trace does not say. */
    bool cut_short;     /* Its recording stopped early. */
    struct {
        bool measured;
        double offset_ns; /* Added to the rank's own clock, at the start. */
        double drift;     /* The change in the offset, per unit of time. */
        double error_ns;  /* NAN if the trace does not say. */
    } clock;
};

/* What the loader found wrong and worked around. */
struct trace_faults {
    uint64_t unmatched_sends, unmatched_receives;
    uint64_t broken_collectives;
    uint64_t cut_off;          /* Not counted above: operations whose other end fell after a cut. */
    uint64_t unknown_requests; /* Completed, but never posted. */
    uint64_t unfinished_requests; /* Receives and collectives posted, but never completed. */
    uint64_t misnested;           /* Regions left out of turn, or never entered. */
    uint64_t unclosed;            /* Regions never left. */
    uint64_t stray_locations;     /* Of no rank, and so not read. */
    uint64_t backward_times;      /* Events earlier than the one before. */
};

struct trace {
    const char *creator;
    /* Why recording stopped early, or NULL. The run ends at the first cut. */
    const char *cut_short;
    uint64_t events;   /* OTF2 records, of any kind. */
    uint64_t messages; /* Matched pairs. */
    uint64_t length_ns;
    uint64_t begin_ns, end_ns; /* The run: the earliest and the latest of the ranks'. */
    uint64_t date_ns;          /* The wall clock at time 0, or 0. */
    struct trace_faults faults;

    /* Only names and trees: call paths, and the stacks of samples. `paths` owns all strings. */
    struct profile *paths, *stacks;
    uint8_t *roles; /* Each path's enum function_role; ROLE_LOCAL unless it is an MPI call. */
    ARRAY(const char *) nodes;
    ARRAY(struct trace_rank) ranks;
    ARRAY(struct trace_thread) threads;
    ARRAY(struct trace_communicator) communicators;
    ARRAY(uint32_t) members;
    ARRAY(struct trace_counter) counters;

    /* Thread by thread, and within a thread by time. */
    ARRAY(struct trace_step) steps;
    ARRAY(struct trace_call) calls;
    ARRAY(struct trace_action) actions;
    ARRAY(struct trace_operation) operations;
    ARRAY(struct trace_mark) marks;

    ARRAY(struct trace_collective) collectives;
    ARRAY(uint32_t) parts; /* Operations. */
};

void trace_free(struct trace *trace);

static inline const char *trace_path_name(const struct trace *trace, uint32_t path) {
    return trace->paths->nodes.items[path].name;
}

/* The innermost region around an MPI call. */
static inline uint32_t trace_caller(const struct trace *trace, uint32_t path) {
    while (profile_is_mpi(trace->paths, path))
        path = trace->paths->nodes.items[path].parent;
    return path;
}

/* The nearest time that lies in the rank's run. */
static inline uint64_t trace_within_run(const struct trace_rank *rank, uint64_t ns) {
    return ns < rank->begin_ns ? rank->begin_ns : MIN(ns, rank->end_ns);
}

static inline bool trace_call_in_run(const struct trace_rank *rank, const struct trace_call *call) {
    return call->begin_ns >= rank->begin_ns && call->end_ns <= rank->end_ns;
}

/* Whether that part of a collective depends on others: on the root, on lower ranks or on all. */
static inline bool trace_part_can_wait(const struct trace *trace, uint32_t operation) {
    const struct trace_operation *own = &trace->operations.items[operation];
    const struct trace_collective *collective = &trace->collectives.items[own->match];
    if (!collective->whole || collective->shape == SHAPE_LOCAL)
        return false;

    if (collective->shape == SHAPE_ONE_TO_ALL)
        return collective->root != operation && collective->root != TRACE_NONE &&
               own->peer != TRACE_NONE;
    return collective->shape != SHAPE_ALL_TO_ONE || collective->root == operation;
}

/* When the call that posted the operation began. */
static inline uint64_t trace_posted_ns(const struct trace *trace, uint32_t operation) {
    return trace->calls.items[trace->operations.items[operation].posted].begin_ns;
}

static inline uint32_t trace_call_rank(const struct trace *trace, uint32_t call) {
    return trace->threads.items[trace->calls.items[call].thread].rank;
}
