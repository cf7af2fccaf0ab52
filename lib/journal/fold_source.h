/* The live journal as journal_fold reads it, and how much each of its records deserves to stay. */
#pragma once

#include "journal/contents.h"
#include "journal/journal.h"

/* The records that a segment had when the fold began. Later ones are ignored. */
struct span {
    uint32_t start, end, thread;
};

struct fold_source {
    const char *base;
    struct journal_header header;
    ARRAY(struct span) spans; /* What a record refers to comes before it. */
    /* These two are indexed by fold_slot. */
    uint8_t *grades;   /* Rise with the logarithm of a record's weight. */
    uint32_t *scratch; /* Weights while grading; afterwards the copy's. */
    bool has_frames;
};

enum {
    FOLD_TOP_GRADE = UINT8_MAX,
    FOLD_AGE_BITS = 14,
    FOLD_TOP_PRIORITY = FOLD_TOP_GRADE << FOLD_AGE_BITS, /* What has this always stays. */
};

/* Both return false if memory runs out. Free the source either way.
 *
 * Ranks with the same regions should keep the same ones, or their merge would hold them all. So
 * with `will_merge`, brief regions, whose times are mostly noise, are graded by their age alone. */
bool fold_source_open(struct fold_source *source, struct journal *journal) MUST_CHECK;
bool fold_source_grade(struct fold_source *source, const struct channel_notes *notes,
                       bool will_merge) MUST_CHECK;
void fold_source_clear_scratch(struct fold_source *source);
void fold_source_free(struct fold_source *source);

/* No record is smaller than a frame, so each has a slot of its own. A node has the next one too. */
static inline uint32_t fold_slot(uint32_t offset) { return offset / sizeof(struct journal_frame); }

static inline const struct journal_record *fold_record(const struct fold_source *source,
                                                       uint32_t offset) {
    return (const struct journal_record *)(source->base + offset);
}

static inline uint32_t fold_next(const struct fold_source *source, uint32_t offset) {
    return offset + fold_record(source, offset)->words * 8u;
}

/* By grade, then the earlier first. So a record never has more than its parent in the same tree. */
static inline uint32_t fold_priority(const struct fold_source *source, uint32_t offset) {
    uint32_t age = (JOURNAL_LIMIT_BYTES - 1 - offset) / (JOURNAL_LIMIT_BYTES >> FOLD_AGE_BITS);
    return (uint32_t)source->grades[fold_slot(offset)] << FOLD_AGE_BITS | age;
}

/* For a word that its thread may be changing. The race is meant: either value will do. */
__attribute__((no_sanitize("thread"))) static inline uint64_t fold_read(const uint64_t *word) {
    return *(const volatile uint64_t *)word;
}

/* NULL unless the channel has that value's metric. */
static inline const struct declared_metric *fold_metric(const struct channel_notes *notes,
                                                        uint64_t key) {
    for (uint32_t i = 0; i < notes->metrics.count; i++) {
        if (notes->metrics.items[i].id == JOURNAL_KEY_METRIC(key))
            return &notes->metrics.items[i];
    }
    return NULL;
}
