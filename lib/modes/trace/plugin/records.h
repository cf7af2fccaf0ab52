/* What a thread's buffer holds: events as they are cheapest to store, each a header and perhaps a
 * body. They become OTF2 when the buffer is flushed. */
#pragma once

#include "modes/trace/plugin/interface.h"

enum record_type {
    RECORD_ENTER,
    RECORD_LEAVE,
    RECORD_POLLS,
    RECORD_ITERATION,
    RECORD_SWITCH,
    /* These two have no time of their own: they share that of the record before or after. */
    RECORD_OPERATION,
    RECORD_READING,
};

struct record {
    uint8_t type;
    uint8_t detail; /* The kind of frame; or whether an iteration, or recording, begins. */
    uint16_t bytes; /* With the body. */
};

struct timed_record {
    struct record head;
    uint64_t ticks;
    union {
        const char *name;
        int64_t iteration;
    };
};

enum { POLL_FUNCTIONS = 4 };

/* A run of calls that found nothing to do. */
struct polls_record {
    struct timed_record begin;
    uint64_t end_ticks;
    struct poll {
        const char *name; /* NULL after the last. */
        uint64_t calls, ticks;
    } of[POLL_FUNCTIONS];
};

struct operation_record {
    struct record head;
    struct tracer_operation operation;
};

struct reading_record {
    struct record head;
    const struct tracer_counters *counters;
    uint64_t values[];
};

static inline const struct record *record_next(const struct record *record) {
    return (const struct record *)((const char *)record + record->bytes);
}
