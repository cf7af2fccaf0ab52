/* Which of a trace's operations can be replayed, and the count of those that cannot. */
#pragma once

#include "tools/replay/job.h"

/* What a call does if it has no operation to replay. */
enum call_use {
    USE_NOTHING, /* It only waits or polls. */
    USE_LOCAL,
    USE_FILE,
    USE_ONE_SIDED,
    USE_COLLECTIVE,
};

struct selection {
    uint8_t *reasons; /* For each operation, an enum omission_reason. */
    uint8_t *uses;    /* For each path, an enum call_use. */
    struct map omitted;
};

/* The part of a rank's run that is replayed. */
struct stretch {
    uint64_t from_ns, to_ns;
};

struct stretch selection_stretch(const struct job *job, uint32_t rank);

static inline bool stretch_holds(struct stretch stretch, const struct trace_call *call) {
    return call->begin_ns >= stretch.from_ns && call->end_ns <= stretch.to_ns;
}

/* Also fills in the job's member sets and counts. Free the selection either way. */
bool selection_make(struct selection *selection, struct job *job, bool partial,
                    struct error *error) MUST_CHECK;
/* False if memory ran out. */
bool selection_omit(struct selection *selection, struct job *job, uint32_t path,
                    enum omission_reason reason) MUST_CHECK;
void selection_free(struct selection *selection);
