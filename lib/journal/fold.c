/* The thresholds are found by trial: each try makes the copy, and so learns what it would cost. */
#include "journal/fold.h"

#include "journal/code.h"
#include "journal/fold_copy.h"

#include <math.h>

/* Lowers `*threshold`, which is one of `thresholds`, as far as that share of the limits allows. */
static void lower(struct fold_copy *copy, const struct fold_thresholds *thresholds,
                  uint32_t *threshold, double most_share) {
    uint32_t low = 0, high = *threshold;

    for (*threshold = 0; low < high; *threshold = low + (high - low) / 2) {
        if (fold_copy_trees(copy, *thresholds, most_share))
            high = *threshold;
        else
            low = *threshold + 1;
    }
}

/* Regions choose first, but leave half of the room to sampled frames. */
static void copy_folded(struct fold_copy *copy) {
    struct fold_thresholds thresholds = {FOLD_TOP_PRIORITY, FOLD_TOP_PRIORITY};
    bool has_frames = copy->source->has_frames;
    lower(copy, &thresholds, &thresholds.nodes, has_frames ? 0.5 : 1);

    if (has_frames) {
        lower(copy, &thresholds, &thresholds.frames, 1);
        lower(copy, &thresholds, &thresholds.nodes, 1);
    }

    fold_copy_trees(copy, thresholds, INFINITY);
}

static bool shows_callers(const struct journal_contents *contents, uint32_t channel) {
    struct code_notes notes;
    code_notes_read(&notes, contents, channel);
    bool shows = notes.callpath || notes.in_tree;
    code_notes_free(&notes);
    return shows;
}

/* Returns false if memory runs out. */
static bool add_trees(struct fold_copy *copy) {
    const struct fold_thresholds keep_all = {0, 0};
    struct journal_contents contents;
    struct channel_notes notes = {0};
    struct profile *notes_strings = NULL;
    struct error ignored;

    if (journal_list(&contents, copy->bytes.bytes, copy->bytes.length, true, &ignored)) {
        notes_strings = journal_read_notes(&contents, copy->channel, &notes, NULL);
        copy->cost.shows_callers = shows_callers(&contents, copy->channel);
    }
    journal_contents_free(&contents);

    copy->notes = &notes;
    bool done = notes_strings && !notes_strings->failed;
    if (done && !fold_copy_trees(copy, keep_all, 1)) {
        done = fold_source_grade(copy->source, &notes, copy->limits->merge_bytes != 0);
        if (done)
            copy_folded(copy);
    }

    copy->notes = NULL;
    channel_notes_free(&notes);
    profile_free(notes_strings);
    return done;
}

struct folded_journal journal_fold(struct journal *journal, uint32_t channel,
                                   const struct fold_limits *limits) {
    struct fold_source source;
    struct fold_copy copy = {.source = &source, .source_channel = channel, .limits = limits};

    copy.bytes.failed = !fold_source_open(&source, journal);
    if (!copy.bytes.failed)
        fold_copy_notes(&copy);
    if (!copy.bytes.failed && !add_trees(&copy))
        copy.bytes.failed = true;

    fold_copy_finish(&copy);
    fold_source_free(&source);
    return (struct folded_journal){copy.bytes, copy.channel, copy.has_others};
}
