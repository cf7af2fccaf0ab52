/* What the parts of trace_load share. It reads the definitions, then rank by rank each thread's
 * events, and matches that rank's messages against those of the ranks before it. */
#pragma once

#include "tools/analyze/trace.h"

#include <otf2/otf2.h>

/* OTF2's callbacks have many parameters, of which we need few. */
#define UNUSED __attribute__((unused))

/* Until the first event is known, times count from this much before any one of them. */
#define LOADER_ORIGIN_NS (INT64_C(1) << 60)

#define TRACE_VOID_OPERATION   \
    ((struct trace_operation){ \
        .communicator = TRACE_NONE, .peer = TRACE_NONE, .match = TRACE_NONE, .kind = TRACE_VOID})

/* The kinds of definition that others refer to. */
enum definition_kind {
    DEFINED_STRING,
    DEFINED_NODE,
    DEFINED_PROCESS,
    DEFINED_LOCATION,
    DEFINED_REGION,
    DEFINED_GROUP,
    DEFINED_WORLD, /* MPI's list of locations. EZTrace gives it another group's number. */
    DEFINED_COMMUNICATOR,
    DEFINED_COUNTER,
    DEFINED_METRIC,
    DEFINED_PARAMETER,
    DEFINED_CONTEXT,
    DEFINED_ATTRIBUTE,
    DEFINED_TRUNCATION, /* These three are by location group. */
    DEFINED_QUEUED,
    DEFINED_ERROR_BOUND,
    DEFINED_KINDS
};

/* A definition of any kind. Its references are OTF2's numbers, since tools write definitions in any
 * order. */
struct definition {
    uint64_t id;
    uint64_t number; /* A location's count of events, or a property's value. */
    const char *string;
    uint32_t name;
    /* A location's process, a process's node, a communicator's group or a context's caller. */
    uint32_t parent;
    /* A process's creator, a communicator's second group, a context's region or a counter's unit.
     */
    uint32_t other;
    uint8_t type, paradigm;
    /* A location is a rank's main thread; events name a group's or communicator's members by their
     * world ranks; or a counter only rises. */
    bool flag;
    struct trace_span list; /* In `listed`. */
    uint32_t place;         /* Its index in the trace's array for its kind, or TRACE_NONE. */
};

struct open_region {
    uint32_t region, path;
    uint32_t iteration; /* The mark of the one under way. */
};

/* A request's post or completion. They may be on different threads. */
struct request_event {
    uint64_t ns, id;
    uint32_t order;
    uint32_t action; /* TRACE_NONE for a post. */
    uint32_t operation;
    bool describes;  /* The completion says what the operation was, in `described`. */
    bool has_failed; /* It is a send that keeps its place among the messages, but has no bytes. */
    struct trace_operation described;
};

struct completion {
    uint32_t operation, request_event; /* One of the two. */
};

struct loader {
    struct trace *trace;
    struct error *error;
    bool failed;

    struct {
        ARRAY(struct definition) all;
        struct map index;
    } defined[DEFINED_KINDS];
    ARRAY(uint64_t) listed;
    ARRAY(const struct definition *) locations; /* Of each thread. */
    struct map positions;                       /* Of ranks among a communicator's members. */
    struct map children;                        /* Of paths, by region. */
    double tick_ns;
    uint64_t first_tick, date_ns; /* As the archive states them. */
    uint64_t origin_tick;
    uint64_t earliest_ns;
    bool has_origin;

    /* The thread that is being read. */
    uint32_t thread, rank;
    uint64_t now_ns;
    ARRAY(struct open_region) open;
    uint32_t call_depth; /* How many regions were open inside the call's Enter; 0 outside one. */
    uint64_t folded_ns;  /* What nesting_fold has said of the open call. */
    uint32_t pause;      /* The mark of the one under way. */
    ARRAY(struct completion) completions;

    ARRAY(struct request_event) requests; /* Of the rank. */
    struct matcher *matcher;
};

/* Keeps the first error, and yields false. */
bool loader_fail(struct loader *loader, const char *format, ...) PRINTF_LIKE(2, 3);
/* Passes `item` on, and fails if it is NULL. */
void *loader_allocated(struct loader *loader, void *item);
#define LOADER_ADD(loader, array) \
    ((__typeof__((array).items))loader_allocated(loader, ARRAY_ADD(array)))
bool loader_remember(struct loader *loader, struct map *map, uint64_t key, uint32_t value);
/* Fails with OTF2's reason unless `code` is success. */
bool loader_check(struct loader *loader, OTF2_ErrorCode code, const char *what);

static inline OTF2_CallbackCode loader_go_on(const struct loader *loader) {
    return loader->failed ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}
