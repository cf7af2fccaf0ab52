/* What a rank keeps in its journal so that its end can be explained. Stored journals must stay
 * readable, so these structures may only grow at their ends. */
#pragma once

#include "base/hash.h"

#include <stddef.h>
#include <stdint.h>

enum { DATA_STACKS = 16, DATA_VITALS = 17 }; /* Keys of journal_add_data. */
enum { STORED_STACK_DEPTH = 48 };

struct stored_stack {
    uint64_t check; /* Of the rest, since a reader may find it half written. */
    uint64_t ticks; /* When it was sampled; 0 if there is none. */
    uint32_t depth;
    uint32_t changing_frames; /* So many of the innermost frames have changed of late. */
    uint64_t codes[STORED_STACK_DEPTH];
};

static inline uint64_t stored_stack_check(const struct stored_stack *stack) {
    uint64_t check = stack->ticks ^ ((uint64_t)stack->changing_frames << 32 | stack->depth);
    for (uint32_t i = 0; i < stack->depth && i < STORED_STACK_DEPTH; i++)
        check = (check ^ check >> 29 ^ stack->codes[i]) * HASH_MULTIPLIER;
    return check;
}

/* Each pair is written by turns, so one of the two is always whole. */
struct stored_stacks {
    struct stored_stack lead[2];
    struct stored_stack worker[2]; /* Of some other thread that is busy. */
};

enum { STOPPED_BY_TIMEOUT = 1000 }; /* In place of a signal's number. */

struct vitals {
    uint64_t stop_wall_ns; /* When the process was last asked to stop, and went on; or 0. */
    uint32_t stop_signal;
    uint32_t beats; /* The journal's heartbeat is running, so silence means death. */

    uint64_t resident_bytes;
    /* The memory that would run out first. Its limit is 0 if it is not known. */
    uint64_t pool_used_bytes, pool_limit_bytes;
    uint64_t pool_is_cgroup;  /* Otherwise it is the node's. */
    uint64_t pool_rise_bytes; /* The latest rise from one reading to the next, if it is recent. */

    uint64_t awake_wall_ns; /* When it last woke from a suspension, or 0. */
};

/* A rank that ends before its time adds one note:
 *   ending KIND NUMBER WALL_NS ADDRESS FLAGS TEXT TYPE COUNT CODE...
 * TYPE is the code of the type_info of a C++ exception in flight, or 0. The stack is innermost
 * first. */
#define NOTE_ENDING "ending"

enum noted_kind { NOTED_NONE, NOTED_SIGNAL, NOTED_ABORT, NOTED_EXIT, NOTED_EXCEPTION, NOTED_KINDS };

enum {
    NOTED_FROM_OUTSIDE = 1, /* Another process sent the signal. */
    NOTED_AT_ADDRESS = 2,   /* The processor raised it, and ADDRESS says where. */
    NOTED_OVERFLOW = 4,
    NOTED_ON_WORKER = 8,
    NOTED_ON_MPI_THREAD = 16,
    NOTED_ORPHAN = 32,        /* The launcher had gone. */
    NOTED_DIVISION = 64,      /* Of integers, by zero. */
    NOTED_STOP_BLOCKED = 128, /* It may have taken a request to stop by sigwait or a signalfd. */
};

/* A rank's exception, in a run that ends normally: its text, a newline, and its frames. */
#define FACT_EXCEPTION "hangs.exception"
