/* Writes the copy for journal_fold. Records that come to have the same parent and key are summed.
 */
#pragma once

#include "journal/fold_cost.h"
#include "journal/fold_source.h"

/* The least priority that stays. Nodes and sampled frames are weighed apart. */
struct fold_thresholds {
    uint32_t nodes, frames;
};

/* Start from {.source = ..., .source_channel = ..., .limits = ...}. */
struct fold_copy {
    struct fold_source *source;
    uint32_t source_channel;
    const struct fold_limits *limits;
    const struct channel_notes *notes; /* Set before fold_copy_trees. */
    struct text bytes;
    uint32_t channel; /* In `bytes`, as are the next two. */
    uint32_t notes_end;
    uint32_t segment; /* The one being filled, or 0. */
    struct map index; /* From a parent and a key to the record. */
    struct fold_cost cost;
    bool has_others;
};

/* Makes `bytes` a journal with the channel and its notes. */
void fold_copy_notes(struct fold_copy *copy);
/* Adds the trees, in place of any from an earlier call. Gives up, and returns false, once they cost
 * more than that share of the limits. Lack of memory shows in `bytes.failed`. */
bool fold_copy_trees(struct fold_copy *copy, struct fold_thresholds thresholds, double most_share);
/* Frees all but `bytes`. */
void fold_copy_finish(struct fold_copy *copy);
