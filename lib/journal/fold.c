/* The thresholds are found by trial: each try makes the copy, and so learns what it would cost. */
#include "journal/fold.h"

#include "journal/code.h"
#include "journal/fold_copy.h"

/* Lowers `*threshold`, which is one of `thresholds`, as far as `most_bytes` allows. */
static void lower(struct fold_copy *copy, const struct fold_thresholds *thresholds,
                  uint32_t *threshold, uint64_t most_bytes) {
    uint32_t low = 0, high = *threshold;
    for (*threshold = 0; low < high; *threshold = low + (high - low) / 2) {
        if (fold_copy_trees(copy, *thresholds, most_bytes))
            high = *threshold;
        else
            low = *threshold + 1;
    }
}

static bool copy_whole(struct fold_copy *copy, const struct fold_limits *limits) {
    const struct fold_thresholds keep_all = {0, 0};
    if (fold_copy_trees(copy, keep_all, limits->whole_bytes))
        return true;

    /* An ordinary profile may take more. Each try counts the paths as far as it gets. */
    return copy->cost.paths <= limits->ordinary_nodes &&
           fold_copy_trees(copy, keep_all, limits->whole_bytes + limits->ordinary_extra_bytes) &&
           copy->cost.paths <= limits->ordinary_nodes;
}

/* Regions choose first, but leave half of the room to sampled frames. */
static void copy_folded(struct fold_copy *copy, uint64_t most_bytes) {
    struct fold_thresholds thresholds = {FOLD_TOP_PRIORITY, FOLD_TOP_PRIORITY};
    bool has_frames = copy->source->has_frames;
    lower(copy, &thresholds, &thresholds.nodes, has_frames ? most_bytes / 2 : most_bytes);

    if (has_frames) {
        lower(copy, &thresholds, &thresholds.frames, most_bytes);
        lower(copy, &thresholds, &thresholds.nodes, most_bytes);
    }

    fold_copy_trees(copy, thresholds, UINT64_MAX);
}

static bool shows_callers(const struct journal_contents *contents, uint32_t channel) {
    struct code_notes notes;
    code_notes_read(&notes, contents, channel);
    bool shows = notes.callpath || notes.in_tree;
    code_notes_free(&notes);
    return shows;
}

/* Returns false if memory runs out. */
static bool add_trees(struct fold_copy *copy, const struct fold_limits *limits) {
    struct journal_contents contents;
    struct channel_notes notes = {0};
    struct profile *notes_strings = NULL;
    struct error ignored;
    if (journal_list(&contents, copy->bytes.bytes, copy->bytes.length, true, &ignored)) {
        notes_strings = journal_read_notes(&contents, copy->channel, &notes);
        copy->cost.shows_callers = shows_callers(&contents, copy->channel);
    }
    journal_contents_free(&contents);

    copy->notes = &notes;
    bool done = notes_strings && !notes_strings->failed;
    if (done && !copy_whole(copy, limits)) {
        done = fold_source_grade(copy->source, &notes, limits->will_merge);
        if (done)
            copy_folded(copy, limits->folded_bytes);
    }

    copy->notes = NULL;
    channel_notes_free(&notes);
    profile_free(notes_strings);
    return done;
}

struct folded_journal journal_fold(struct journal *journal, uint32_t channel,
                                   const struct fold_limits *limits) {
    struct fold_source source;
    struct fold_copy copy = {
        .source = &source,
        .source_channel = channel,
        .cost = {.builds_output = limits->builds_output, .repeats_paths = limits->repeats_paths}};
    copy.bytes.failed = !fold_source_open(&source, journal);
    if (!copy.bytes.failed)
        fold_copy_notes(&copy);
    if (!copy.bytes.failed && !add_trees(&copy, limits))
        copy.bytes.failed = true;

    fold_copy_finish(&copy);
    fold_source_free(&source);
    return (struct folded_journal){copy.bytes, copy.channel, copy.has_others};
}
