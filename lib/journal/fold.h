/* A profile takes about eight times the memory of its journal. So that a job can afford it, the
 * profile is made from a copy in which the lightest regions, rows and sampled frames are summed
 * into children named PROFILE_OTHERS. MPI calls and values stay beneath those, so totals are exact.
 * What is open is never folded. */
#pragma once

#include "journal/journal.h"

struct fold_limits {
    uint64_t whole_bytes;  /* If the profile would take more than this, */
    uint64_t folded_bytes; /* it is folded until it takes this. */
    /* A profile with no more nodes than this may take so many bytes more. */
    uint32_t ordinary_nodes;
    uint64_t ordinary_extra_bytes;
    bool builds_output; /* In memory, where a .cali file is written piece by piece. */
    bool repeats_paths; /* Each row of that output spells out its whole path. */
    /* Ranks with the same regions should keep the same ones, or their merge would hold them all.
     * So among brief regions, whose times are mostly noise, the earliest stay. */
    bool will_merge;
};

/* A journal with one channel. */
struct folded_journal {
    struct text bytes; /* The caller frees them. They have failed if memory ran out. */
    uint32_t channel;
    bool has_others;
};

/* Threads may go on recording. Beside the copy, this takes a fifth of the journal's size. */
struct folded_journal journal_fold(struct journal *journal, uint32_t channel,
                                   const struct fold_limits *limits);
