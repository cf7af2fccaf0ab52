/* What each rank's journal says of its end. */
#pragma once

#include "journal/examiner.h"
#include "modes/hangs/crash_records.h"
#include "modes/hangs/stacks.h"

struct rank_ending {
    enum noted_kind kind;
    int number;
    unsigned flags;
    uint64_t wall_ns, address;
    const char *text;
    uint32_t stack, thrown_type; /* The second is a stack of one code. */
};

struct ended_rank {
    uint64_t host; /* A hash of its name. */
    uint64_t seen_wall_ns, lived_ns;
    struct vitals vitals;
    struct rank_ending ending;

    const char *call; /* The MPI call that its lead thread is in, or NULL. */
    uint32_t stack;   /* The callers of that, or else the latest sample. */
    uint32_t rank;

    bool is_running, is_on_this_host;
    /* It is dead, and had no chance to say why. Not so if all we have is a copy from its life. */
    bool is_silent;
    /* MPI itself ended it, for an error. If that may be a lost connection, it may be a victim. */
    bool was_ended_by_mpi, may_have_lost_peer;
};

/* Start from {0}. */
struct ended_ranks {
    ARRAY(struct ended_rank) all; /* Those that ran the hangs mode, from the lowest. */
    struct stack_store stacks;
    struct arena strings;
    bool is_open_mpi, failed;
};

/* A rank that has given no sign of life for this long has missed three heartbeats. */
#define SILENCE_NS UINT64_C(800000000)

void ended_ranks_add(struct ended_ranks *ranks, const struct examined_journal *journal);
void ended_ranks_free(struct ended_ranks *ranks);
