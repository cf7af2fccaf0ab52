#include "journal/fold_source.h"

#include <math.h>
#include <ranktap/mode.h>
#include <stdlib.h>
#include <string.h>

enum {
    GRADES_PER_DOUBLING = 3,
    BRIEF_PART = 10000,      /* A region with less than this part of the run is brief. */
    ROW_NAMES_KEPT = 1000,   /* The first so many keep all their rows, so their tables are exact. */
    FILTER_FAVOUR = 1 << 30, /* Multiplies the weight of what the config asks for by name. */
};

/* The order of copying: what a record refers to must come first. Anchors refer to the lead's nodes,
 * and links and sampled frames to any thread's. */
static int stage_of(const struct fold_source *source, uint32_t thread) {
    if (thread == JOURNAL_NO_THREAD || thread == source->header.lead_thread)
        return 0;
    return thread < JOURNAL_SAMPLER_THREAD ? 1 : 2;
}

static bool list_stage(struct fold_source *source, int stage) {
    for (uint32_t start = JOURNAL_HEADER_BYTES; start < source->header.used_bytes;) {
        const struct journal_segment *segment = (const void *)(source->base + start);
        if (stage_of(source, segment->thread) == stage) {
            struct span *span = ARRAY_ADD(source->spans);
            if (!span)
                return false;
            *span = (struct span){start + sizeof *segment, start + ACQUIRE(segment->used),
                                  segment->thread};
        }

        start += segment->bytes;
    }

    return true;
}

bool fold_source_open(struct fold_source *source, struct journal *journal) {
    uint64_t header[sizeof source->header / 8];
    journal_touch(journal);
    uint32_t used_bytes = ACQUIRE(journal->header->used_bytes);
    for (size_t i = 0; i < COUNT_OF(header); i++)
        header[i] = fold_read((const uint64_t *)journal->header + i);

    *source = (struct fold_source){.base = (const char *)journal->header,
                                   .grades = calloc(fold_slot(used_bytes) + 1, 1),
                                   .scratch = calloc(fold_slot(used_bytes) + 1, sizeof(uint32_t))};
    memcpy(&source->header, header, sizeof header);
    source->header.used_bytes = used_bytes;
    return source->grades && source->scratch && list_stage(source, 0) && list_stage(source, 1) &&
           list_stage(source, 2);
}

void fold_source_clear_scratch(struct fold_source *source) {
    memset(source->scratch, 0, (fold_slot(source->header.used_bytes) + 1) * sizeof(uint32_t));
}

void fold_source_free(struct fold_source *source) {
    free(source->spans.items);
    free(source->grades);
    free(source->scratch);
}

struct grading {
    struct fold_source *source;
    const struct channel_notes *notes;
    float brief_ticks;
    struct map row_names;
};

static float weight_at(const struct fold_source *source, uint32_t offset) {
    float weight;
    memcpy(&weight, &source->scratch[fold_slot(offset)], sizeof weight);
    return weight;
}

static void set_weight(struct fold_source *source, uint32_t offset, float weight) {
    memcpy(&source->scratch[fold_slot(offset)], &weight, sizeof weight);
}

static void set_grade(struct fold_source *source, uint32_t offset, float weight) {
    float grade = fminf(GRADES_PER_DOUBLING * log2f(1 + weight), FOLD_TOP_GRADE - 1);
    source->grades[fold_slot(offset)] = isinf(weight) ? FOLD_TOP_GRADE : (uint8_t)grade;
}

/* A node weighs its time, and at least as much as any child. */
static void grade_node(struct grading *grading, uint32_t offset) {
    struct fold_source *source = grading->source;
    const struct journal_node *node = (const void *)fold_record(source, offset);
    const struct filter *filters = grading->notes->filters;

    float weight = (float)fold_read(&node->ticks);
    if (filter_matches(&filters[INCLUDE_REGIONS], node->name) ||
        filter_matches(&filters[INCLUDE_BRANCHES], node->name))
        weight = (weight + 1) * (float)FILTER_FAVOUR;
    if (fold_read(&node->entered_ticks))
        weight = INFINITY;
    weight = fmaxf(weight, weight_at(source, offset));

    set_grade(source, offset, weight < grading->brief_ticks ? 0 : weight);
    set_weight(source, node->record.parent, fmaxf(weight, weight_at(source, node->record.parent)));
}

/* A row has no time of its own, and weighs the times among its values, or else their number. */
static void weigh_value(struct grading *grading, const struct journal_value *value) {
    struct fold_source *source = grading->source;
    uint32_t row = value->record.parent;
    if (fold_record(source, row)->type != JOURNAL_ROW)
        return;

    const struct declared_metric *metric = fold_metric(grading->notes, value->record.key);
    bool is_time =
        metric && (strcmp(metric->unit, RANKTAP_TICKS) == 0 || strcmp(metric->unit, "ns") == 0);
    uint64_t weight = fold_read(is_time ? &value->sum : &value->count);
    set_weight(source, row, weight_at(source, row) + (float)weight);
}

/* A frame weighs the samples in and beneath it. */
static void grade_frame(struct fold_source *source, uint32_t offset) {
    const struct journal_frame *frame = (const void *)fold_record(source, offset);
    uint32_t parent = frame->record.parent;
    float weight = weight_at(source, offset) + (float)fold_read(&frame->ns);
    bool is_marker =
        frame->record.key == JOURNAL_CODE_MPI_THREAD || frame->record.key == JOURNAL_CODE_LOST;

    source->has_frames = true;
    set_grade(source, offset, is_marker ? INFINITY : weight);
    if (parent < offset && fold_record(source, parent)->type == JOURNAL_FRAME)
        set_weight(source, parent, weight_at(source, parent) + weight);
}

/* A row weighs the rows beneath it too. */
static void grade_row(struct fold_source *source, uint32_t offset) {
    uint32_t parent = fold_record(source, offset)->parent;
    set_grade(source, offset, weight_at(source, offset));
    if (fold_record(source, parent)->type == JOURNAL_ROW)
        set_weight(source, parent, weight_at(source, parent) + weight_at(source, offset));
}

static void grade_record(struct grading *grading, uint32_t offset) {
    struct fold_source *source = grading->source;
    const struct journal_record *record = fold_record(source, offset);
    if (record->type == JOURNAL_ROW)
        grade_row(source, offset);
    else if (record->type < JOURNAL_VALUE)
        grade_node(grading, offset);
    else if (record->type == JOURNAL_VALUE)
        weigh_value(grading, (const struct journal_value *)record);
    else if (record->type == JOURNAL_FRAME)
        grade_frame(source, offset);
}

static bool favour_row(struct grading *grading, uint32_t offset) {
    uint64_t key = fold_record(grading->source, offset)->key;
    bool known = map_find(&grading->row_names, key) != MAP_NONE;
    if (!known && grading->row_names.count == ROW_NAMES_KEPT)
        return true;
    set_weight(grading->source, offset, INFINITY);
    return known || map_add(&grading->row_names, key, 0);
}

static bool favour_first_rows(struct grading *grading) {
    const struct fold_source *source = grading->source;
    for (uint32_t i = 0; i < source->spans.count; i++) {
        struct span span = source->spans.items[i];
        for (uint32_t at = span.start; at < span.end; at = fold_next(source, at)) {
            if (fold_record(source, at)->type == JOURNAL_ROW && !favour_row(grading, at))
                return false;
        }
    }

    return true;
}

/* Backwards, so that children come before their parents. */
static bool grade_span(struct grading *grading, struct span span) {
    ARRAY(uint32_t) offsets = {0};
    uint32_t at = span.start;
    for (uint32_t *slot; at < span.end && (slot = ARRAY_ADD(offsets));
         at = fold_next(grading->source, at))
        *slot = at;

    for (uint32_t i = offsets.count; i-- > 0;)
        grade_record(grading, offsets.items[i]);
    free(offsets.items);
    return at >= span.end;
}

bool fold_source_grade(struct fold_source *source, const struct channel_notes *notes,
                       bool will_merge) {
    struct grading grading = {.source = source, .notes = notes};
    if (will_merge)
        grading.brief_ticks =
            (float)(source->header.seen_ticks - source->header.start_ticks) / BRIEF_PART;

    fold_source_clear_scratch(source);
    bool done = favour_first_rows(&grading);
    for (uint32_t i = source->spans.count; done && i-- > 0;)
        done = grade_span(&grading, source->spans.items[i]);
    map_free(&grading.row_names);
    return done;
}
