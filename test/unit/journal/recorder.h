/* Records into a journal in memory, on a clock of the test's own whose tick is a nanosecond.
 * The tests reach journal/tree.h only through here. */
#pragma once

#include "unit.h"

#include "journal/tree.h"
#include "journal/view.h"

enum { RECORDER_THREADS = 3, RECORDER_RANK = 1, RECORDER_SIZE = 4 };

/* Thread 0 is the lead. */
struct recorder {
    struct journal journal;
    struct tree trees[RECORDER_THREADS];
    uint64_t now;
};

static inline void recorder_open(struct recorder *recorder) {
    struct error ignored;
    recorder->now = 1;
    assert_that(journal_open(&recorder->journal, NULL, 1 << 22, &ignored));
    recorder->journal.header->rank = RECORDER_RANK;
    recorder->journal.header->size = RECORDER_SIZE;
    recorder->journal.header->lead_thread = 1;
    for (uint32_t i = 0; i < RECORDER_THREADS; i++)
        assert_that(tree_init(&recorder->trees[i], &recorder->journal, i + 1));
}

static inline void recorder_close(struct recorder *recorder) {
    for (int i = 0; i < RECORDER_THREADS; i++)
        tree_free(&recorder->trees[i]);
    journal_close(&recorder->journal);
}

static inline uint32_t recorder_channel(struct recorder *recorder, const char *rows) {
    struct journal_channel *channel = journal_add_channel(&recorder->journal);
    assert_true(journal_add_note(&recorder->journal, channel, rows));
    return journal_offset(&recorder->journal, channel);
}

static inline void recorder_enter(struct recorder *recorder, int thread, uint8_t type,
                                  const char *name) {
    struct tree *tree = &recorder->trees[thread];
    bool is_root = type == JOURNAL_ROOT || type == JOURNAL_ROOT_IN_RUN;
    struct tree_label label = {.name = name,
                               .attribute = type == JOURNAL_MPI_CALL ? ATTRIBUTE_MPI : "region",
                               .type = type,
                               .level = type == JOURNAL_COMM_REGION};
    struct journal_node *node =
        tree_named_child(tree, is_root ? 0 : tree_offset(tree, tree->current), &label, true);
    assert_that(node);
    tree_enter(tree, node, recorder->now);
}

static inline void recorder_leave(struct recorder *recorder, int thread) {
    tree_leave(&recorder->trees[thread], recorder->trees[thread].current, recorder->now);
}

/* Hangs a worker's next regions from where the lead is. The worker must be at its root. */
static inline void recorder_anchor(struct recorder *recorder, int thread) {
    struct tree *tree = &recorder->trees[thread], *lead = &recorder->trees[0];
    tree->current = tree_child(
        tree, tree_offset(tree, tree->current), TREE_ANCHOR_KEY(tree_offset(lead, lead->current)),
        &(struct tree_label){.name = "", .attribute = "", .type = JOURNAL_ANCHOR});
}

static inline void recorder_unanchor(struct recorder *recorder, int thread) {
    struct tree *tree = &recorder->trees[thread];
    tree->current = tree_node(tree, tree->current->record.parent);
}

static inline void recorder_add(struct recorder *recorder, int thread, uint32_t metric,
                                uint32_t size_class, int peer, uint64_t value) {
    struct tree *tree = &recorder->trees[thread];
    uint32_t node = tree_offset(tree, tree->current);
    uint64_t key = JOURNAL_VALUE_KEY(metric, size_class, peer);
    struct journal_value *total = tree_find(tree, node, key);
    tree_add_value(total ? total : tree_new_value(tree, node, key), value);
}

static inline void recorder_snapshot(struct recorder *recorder, struct text *copy) {
    journal_snapshot(&recorder->journal, copy);
    assert_that(copy->bytes);
    struct journal_header *header = (struct journal_header *)copy->bytes;
    header->rate = UINT64_C(1) << 32;
    header->seen_ticks = recorder->now;
}

static inline struct profile *recorder_view(struct recorder *recorder, uint32_t channel,
                                            const char *state) {
    struct text copy;
    struct journal_contents contents;
    struct error error;
    recorder_snapshot(recorder, &copy);
    assert_that(journal_list(&contents, copy.bytes, copy.length, false, &error));
    struct profile *profile = journal_view(&contents, channel, state);
    journal_contents_free(&contents);
    text_free(&copy);
    assert_that(profile);
    return profile;
}

/* A path as in "main/halo"; "" is the root. */
static inline uint32_t node_at(const struct profile *profile, uint32_t top, const char *path) {
    char *copy = strdup(path), *rest = *path ? copy : NULL;
    for (char *name; top != PROFILE_NONE && (name = strsep(&rest, "/"));)
        top = profile_find_node(profile, top, name);
    free(copy);
    return top;
}

#define ABSENT UINT64_MAX

static inline uint64_t value_of(const struct profile *profile, uint32_t node, const char *metric) {
    const struct profile_cell *cell =
        profile_find_cell(profile, node, profile_find_metric(profile, metric));
    assert_true(!cell || (cell->ranks == 1 && cell->min_rank == RECORDER_RANK));
    return cell ? (uint64_t)cell->sum : ABSENT;
}

static inline uint64_t value_at(const struct profile *profile, const char *path,
                                const char *metric) {
    return value_of(profile, node_at(profile, PROFILE_ROOT, path), metric);
}
