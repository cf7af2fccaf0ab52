/* A job: a trace, its what-ifs, and the instructions that replay it. */
#pragma once

#include "base/hash.h"
#include "tools/replay/whatif.h"

enum instruction_kind {
    DO_COMPUTE,
    DO_PAUSE, /* Time that no what-if changes: file I/O, or a late start. */
    DO_KEEP,  /* A call that is not simulated: its measured time, or none on the ideal network. */
    DO_SEND,
    DO_RECEIVE,
    DO_COLLECTIVE,
    DO_START, /* A collective, in the background. */
    DO_WAIT,
    DO_ENTER_LOOP,
    DO_LEAVE_LOOP,
};

/* When an instruction of the repeated loop runs. A transfer that reaches out of the loop runs once:
 * in the last pass if its other part comes later, or the two ranks would wait for each other. */
enum passes { PASS_EVERY, PASS_FIRST, PASS_LAST };

struct instruction {
    union {
        uint64_t ns;
        struct {
            uint32_t operation, tag; /* All messages travel on one communicator. */
        };
    };
    uint32_t path;  /* Where its time counts, or PROFILE_NONE. */
    uint8_t kind;   /* An enum instruction_kind. */
    uint8_t passes; /* An enum passes. */
};

enum omission_reason {
    OMIT_NONE,
    OMIT_EDGE,
    OMIT_UNMATCHED,
    OMIT_BROKEN,
    OMIT_VOID,
    OMIT_NEIGHBOURS,
    OMIT_ONE_SIDED,
    OMIT_FILE,
    OMIT_UNRECORDED,
    OMIT_REASONS
};

extern const char *const omission_reasons[OMIT_REASONS];

struct omission {
    const char *function;
    enum omission_reason reason;
    uint64_t count;
};

/* Ranks that take part in collectives together. Communicators with the same members share a member
 * set for blocking collectives; each has its own for those in the background. */
struct member_set {
    struct trace_span members; /* In the trace's. */
    bool background;
};

/* Set the name, load the trace and read the what-ifs; then plan. */
struct job {
    const char *name;
    struct trace trace;
    struct whatif whatif;

    ARRAY(struct instruction) instructions;
    struct trace_span *programs; /* Each rank's instructions. */
    double *measured_ns;         /* Each path's own time, summed over ranks. */
    ARRAY(struct member_set) member_sets;
    uint32_t *member_set_of;          /* For each collective that is replayed. */
    ARRAY(struct omission) omissions; /* The most frequent first. */
    uint64_t messages, collectives;   /* Replayed, in one pass. */
    uint64_t unrepeated, across_groups;
    bool threaded; /* Other threads than the main one communicate. */
};

void job_free(struct job *job);

static inline double job_measured_seconds(const struct job *job) {
    return (double)(job->whatif.to_ns - job->whatif.from_ns) / 1e9;
}
