/* Making a profile takes about three times the memory of its journal. Where a job cannot afford
 * that, the profile is made from a copy in which the lightest regions, rows and sampled frames are
 * summed into children named PROFILE_OTHERS. MPI calls and values stay beneath those, so totals are
 * exact. What is open is never folded. */
#pragma once

#include "journal/fold_cost.h"
#include "journal/journal.h"

/* A journal with one channel. */
struct folded_journal {
    struct text bytes; /* The caller frees them. They have failed if memory ran out. */
    uint32_t channel;
    bool has_others;
};

/* Threads may go on recording. Beside the copy, this takes a fifth of the journal's size. */
struct folded_journal journal_fold(struct journal *journal, uint32_t channel,
                                   const struct fold_limits *limits);
