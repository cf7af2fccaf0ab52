/* Decides whether a rank failed, as opposed to being cancelled, and which was the first. */
#pragma once

#include "modes/hangs/crash_ranks.h"

enum cause_kind {
    CAUSE_NONE,
    CAUSE_FAILURE,      /* The rank noted its own ending. */
    CAUSE_LOST_PEER,    /* MPI ended it, perhaps because a rank on another host was killed. */
    CAUSE_UNSEEN_STOP,  /* It ended itself, perhaps because it was asked to. */
    CAUSE_KILLED_FIRST, /* It died without a word, well before the others. */
    CAUSE_NO_MEMORY,    /* It died without a word, as memory ran out. */
    CAUSE_ALL_KILLED,   /* All did, for no reason that shows. The rank is the largest. */
};

struct cause {
    enum cause_kind kind;
    const struct ended_rank *rank;
};

struct cause cause_find(const struct ended_ranks *ranks, uint32_t job_size);
/* Whether the rank ended by its own fault, if nobody had asked the job to stop. */
bool cause_is_failure(const struct ended_rank *rank);
bool cause_memory_was_short(const struct vitals *vitals);
