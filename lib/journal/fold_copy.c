#include "journal/fold_copy.h"

#include "journal/real_values.h"
#include "journal/tree.h"

#include <ranktap/mode.h>
#include <stdio.h>
#include <stdlib.h>

/* A source record's *place* is its offset in the copy, or 0, with these flags in the low bits. */
enum {
    FOLDED = 1,           /* It went into a PROFILE_OTHERS. */
    IN_FOLDED_COMM = 2,   /* It is or is beneath a comm region that did, */
    COUNTED_BY_OUTER = 4, /* and if beneath one, that has its comm.* values already. */
    PLACE_FLAGS = 7,
};

#define OTHERS_KEY (UINT64_C(1) << 58)

static uint32_t *place_of(const struct fold_copy *copy, uint32_t offset) {
    return &copy->source->scratch[fold_slot(offset)];
}

/* Only for nodes. See fold_cost.h. */
static uint32_t *path_of(const struct fold_copy *copy, uint32_t offset) {
    return place_of(copy, offset) + 1;
}

/* 0 for a record that was added since the fold began. */
static uint32_t find_place(const struct fold_copy *copy, uint32_t offset) {
    return offset < copy->source->header.used_bytes ? *place_of(copy, offset) : 0;
}

static uint32_t without_flags(uint32_t place) { return place & ~(uint32_t)PLACE_FLAGS; }

/* Valid until the copy next grows. */
static void *at(const struct fold_copy *copy, uint32_t place) {
    return copy->bytes.bytes + without_flags(place);
}

/* Returns the offset of that many zeros, or 0. */
static uint32_t extend(struct fold_copy *copy, size_t bytes) {
    if (!text_make_room(&copy->bytes, bytes))
        return 0;

    uint32_t offset = (uint32_t)copy->bytes.length;
    memset(copy->bytes.bytes + offset, 0, bytes);
    copy->bytes.length += bytes;
    ((struct journal_header *)copy->bytes.bytes)->used_bytes = (uint32_t)copy->bytes.length;
    return offset;
}

static void begin_segment(struct fold_copy *copy, uint32_t thread) {
    struct journal_segment *segment = at(copy, copy->segment);
    if (copy->segment && segment->thread == thread)
        return;

    copy->segment = extend(copy, sizeof *segment);
    if (copy->segment)
        *(struct journal_segment *)at(copy, copy->segment) =
            (struct journal_segment){sizeof *segment, sizeof *segment, thread, 0};
}

/* Returns the offset, or 0. */
static uint32_t add_record(struct fold_copy *copy, struct journal_record fields, size_t bytes) {
    fields.words = (uint16_t)((bytes + 7) / 8);
    uint32_t offset = extend(copy, fields.words * (size_t)8);
    if (!offset)
        return 0;

    struct journal_segment *segment = at(copy, copy->segment);
    segment->used = segment->bytes += fields.words * 8u;
    *(struct journal_record *)at(copy, offset) = fields;
    return offset;
}

/* Finds the record with that parent and key, or else adds it. Returns 0 if memory runs out. */
static uint32_t find_or_add(struct fold_copy *copy, struct journal_record fields, size_t bytes,
                            bool *added) {
    uint64_t hash = fields.parent * HASH_MULTIPLIER + fields.key;
    uint32_t offset;
    *added = false;
    for (uint32_t cursor = 0; (offset = map_next(&copy->index, hash, &cursor)) != MAP_NONE;) {
        const struct journal_record *record = at(copy, offset);
        if (record->parent == fields.parent && record->type == fields.type)
            return offset;
    }

    offset = add_record(copy, fields, bytes);
    copy->bytes.failed |= !map_add(&copy->index, hash, offset);
    *added = offset != 0;
    return offset;
}

static void copy_note(struct fold_copy *copy, uint32_t offset) {
    const struct journal_record *record = fold_record(copy->source, offset);
    bool is_ours = !record->parent || record->parent == copy->source_channel;
    if (offset != copy->source_channel && !(record->type == JOURNAL_NOTE && is_ours))
        return;

    size_t bytes = record->words * (size_t)8;
    struct journal_record fields = {.parent = record->parent ? copy->channel : 0,
                                    .type = record->type};
    uint32_t place = add_record(copy, fields, bytes);
    if (place)
        memcpy((struct journal_record *)at(copy, place) + 1, record + 1, bytes - sizeof *record);
    if (offset == copy->source_channel)
        copy->channel = place;
}

void fold_copy_notes(struct fold_copy *copy) {
    const struct fold_source *source = copy->source;
    extend(copy, JOURNAL_HEADER_BYTES);
    if (copy->bytes.failed)
        return;
    memcpy(copy->bytes.bytes, &source->header, sizeof source->header);
    begin_segment(copy, JOURNAL_NO_THREAD);

    for (uint32_t i = 0; i < source->spans.count; i++) {
        struct span span = source->spans.items[i];
        for (uint32_t offset = span.start; span.thread == JOURNAL_NO_THREAD && offset < span.end;
             offset = fold_next(source, offset))
            copy_note(copy, offset);
    }
    copy->notes_end = (uint32_t)copy->bytes.length;
}

static bool is_region(uint8_t type) {
    return type == JOURNAL_REGION || type == JOURNAL_LOOP || type == JOURNAL_COMM_REGION;
}

/* Gives the source's node at `offset` its place: a node with this label and key. */
static void place_node(struct fold_copy *copy, uint32_t offset, struct tree_label label,
                       uint64_t key) {
    const struct journal_node *node = (const void *)fold_record(copy->source, offset);
    uint32_t parent = without_flags(*place_of(copy, node->record.parent));
    size_t name_bytes = strlen(label.name) + 1, attribute_bytes = strlen(label.attribute) + 1;
    bool added;
    uint32_t place =
        find_or_add(copy, (struct journal_record){.parent = parent, .type = label.type, .key = key},
                    sizeof *node + name_bytes + attribute_bytes, &added);
    *place_of(copy, offset) = place;

    uint64_t path = (*path_of(copy, node->record.parent) * HASH_MULTIPLIER ^ key) * HASH_MULTIPLIER;
    *path_of(copy, offset) = parent ? (uint32_t)(path >> 32) : 0;
    if (!added)
        return;

    struct journal_node *made = at(copy, place);
    made->depth = parent ? ((struct journal_node *)at(copy, parent))->depth + 1 : 0;
    memcpy(made->name, label.name, name_bytes);
    memcpy(made->name + name_bytes, label.attribute, attribute_bytes);
    fold_cost_add_node(&copy->cost, made, *path_of(copy, offset));
}

static void add_visits(struct journal_node *sum, const struct journal_node *node, bool with_time) {
    sum->calls += fold_read(&node->calls);
    if (node->level > sum->level)
        sum->level = node->level;
    sum->is_continued |= node->is_continued;
    sum->is_estimated |= with_time && node->is_estimated;

    bool is_row = node->record.type == JOURNAL_ROW;
    if (is_row)
        sum->price += fold_read(&node->price);
    if (!with_time)
        return;

    sum->ticks += fold_read(&node->ticks);
    uint64_t entered_ticks = fold_read(&node->entered_ticks);
    if (entered_ticks)
        sum->entered_ticks = entered_ticks;
    if (entered_ticks && !is_row)
        sum->carried_ticks = fold_read(&node->carried_ticks);
}

/* Beneath a folded region only its calls count, since that one's time includes it. */
static void fold_region(struct fold_copy *copy, uint32_t offset) {
    static const struct tree_label others = {PROFILE_OTHERS, "region", JOURNAL_REGION, 0};
    const struct journal_node *node = (const void *)fold_record(copy->source, offset);
    uint32_t above = *place_of(copy, node->record.parent), *place = place_of(copy, offset);
    if (above & FOLDED) {
        *place = without_flags(above);
        *path_of(copy, offset) = *path_of(copy, node->record.parent);
    } else {
        place_node(copy, offset, others, OTHERS_KEY);
    }
    if (!*place)
        return;

    add_visits(at(copy, *place), node, !(above & FOLDED));
    copy->has_others = true;
    *place |= FOLDED;
    if (above & IN_FOLDED_COMM)
        *place |= IN_FOLDED_COMM | COUNTED_BY_OUTER;
    else if (node->record.type == JOURNAL_COMM_REGION)
        *place |= IN_FOLDED_COMM;
}

static void copy_node(struct fold_copy *copy, uint32_t offset, uint32_t threshold) {
    const struct journal_node *node = (const void *)fold_record(copy->source, offset);
    uint32_t above = *place_of(copy, node->record.parent);
    bool is_light = fold_priority(copy->source, offset) < threshold;
    if (node->record.parent && !above)
        return;
    if (is_region(node->record.type) && (is_light || above & FOLDED)) {
        fold_region(copy, offset);
        return;
    }

    /* What holds an offset gets the copy's. */
    struct tree_label label = tree_label_of(node);
    uint64_t key = node->record.key;
    char channel[16] = "";
    if (!node->record.parent) {
        if (journal_root_names(node, copy->source_channel))
            snprintf(channel, sizeof channel, "%u", copy->channel);
        label.name = channel;
        key = offset;
    } else if (label.type == JOURNAL_ANCHOR || label.type == JOURNAL_LINK) {
        key = TREE_ANCHOR_KEY(without_flags(find_place(copy, (uint32_t)key)));
    } else if (label.type == JOURNAL_ROW && is_light) {
        label.name = PROFILE_OTHERS;
        key = TREE_ROW_KEY(hash_string(OTHERS_KEY, label.attribute));
        copy->has_others = true;
    }

    place_node(copy, offset, label, key);
    if (*place_of(copy, offset))
        add_visits(at(copy, *place_of(copy, offset)), node, true);
}

static void copy_value(struct fold_copy *copy, const struct journal_value *value) {
    const struct declared_metric *metric = fold_metric(copy->notes, value->record.key);
    uint32_t node = *place_of(copy, value->record.parent);
    if (!node || !metric || (node & COUNTED_BY_OUTER && has_prefix(metric->name, "comm.")))
        return;

    bool added;
    struct journal_record fields = {
        .parent = without_flags(node), .type = JOURNAL_VALUE, .key = value->record.key};
    uint32_t place = find_or_add(copy, fields, sizeof *value, &added);
    if (!place)
        return;
    if (added)
        fold_cost_add_value(&copy->cost, fields.key, metric->keep,
                            *path_of(copy, value->record.parent));

    struct journal_value *sum = at(copy, place);
    sum->count += fold_read(&value->count);
    if (metric->keep & JOURNAL_KEEP_REAL)
        sum->sum = real_value_add(sum->sum, fold_read(&value->sum));
    else
        sum->sum += fold_read(&value->sum);

    uint64_t min = fold_read(&value->min), max = fold_read(&value->max);
    if (added || min < sum->min)
        sum->min = min;
    if (max > sum->max)
        sum->max = max;
}

static void copy_frame(struct fold_copy *copy, uint32_t offset, uint32_t threshold) {
    const struct journal_frame *frame = (const void *)fold_record(copy->source, offset);
    uint32_t place = find_place(copy, frame->record.parent);
    if (!place)
        return;

    bool outermost = ((struct journal_record *)at(copy, place))->type != JOURNAL_FRAME;
    bool caller_folded = !outermost && place & FOLDED;
    bool folded = caller_folded || fold_priority(copy->source, offset) < threshold;
    if (!caller_folded) {
        bool added;
        struct journal_record fields = {.parent = without_flags(place),
                                        .type = JOURNAL_FRAME,
                                        .key = folded ? JOURNAL_CODE_OTHERS : frame->record.key};
        place = find_or_add(copy, fields, sizeof *frame, &added);
        if (added)
            fold_cost_add_frame(&copy->cost, fields.key, outermost);
    }
    if (!place)
        return;

    ((struct journal_frame *)at(copy, place))->ns += fold_read(&frame->ns);
    *place_of(copy, offset) = place | (folded ? FOLDED : 0);
    copy->has_others |= folded;
}

/* It is kept if its frame is, and that frame's time is not changed by it. */
static void copy_work_before(struct fold_copy *copy, const struct journal_frame *work) {
    uint32_t place = find_place(copy, work->record.parent);
    if (!place || place & FOLDED)
        return;

    bool added;
    struct journal_record fields = {
        .parent = without_flags(place), .type = JOURNAL_WORK_BEFORE, .key = work->record.key};
    place = find_or_add(copy, fields, sizeof *work, &added);
    if (added)
        fold_cost_add_work_before(&copy->cost);
    if (place)
        ((struct journal_frame *)at(copy, place))->ns += fold_read(&work->ns);
}

static void copy_span(struct fold_copy *copy, struct span span, struct fold_thresholds thresholds) {
    begin_segment(copy, span.thread);
    for (uint32_t offset = span.start; offset < span.end && !copy->bytes.failed;
         offset = fold_next(copy->source, offset)) {
        const struct journal_record *record = fold_record(copy->source, offset);
        if (record->type < JOURNAL_VALUE)
            copy_node(copy, offset, thresholds.nodes);
        else if (record->type == JOURNAL_VALUE)
            copy_value(copy, (const struct journal_value *)record);
        else if (record->type == JOURNAL_WORK_BEFORE)
            copy_work_before(copy, (const struct journal_frame *)record);
        else
            copy_frame(copy, offset, thresholds.frames);
    }
}

static void forget_trees(struct fold_copy *copy) {
    fold_source_clear_scratch(copy->source);
    map_free(&copy->index);
    fold_cost_clear(&copy->cost);

    copy->bytes.length = copy->notes_end;
    ((struct journal_header *)copy->bytes.bytes)->used_bytes = copy->notes_end;
    copy->segment = 0;
    copy->has_others = false;
}

bool fold_copy_trees(struct fold_copy *copy, struct fold_thresholds thresholds, double most_share) {
    const struct fold_source *source = copy->source;
    forget_trees(copy);

    for (uint32_t i = 0;
         i < source->spans.count && fold_cost_share(&copy->cost, copy->limits) <= most_share; i++) {
        if (source->spans.items[i].thread != JOURNAL_NO_THREAD)
            copy_span(copy, source->spans.items[i], thresholds);
    }

    copy->bytes.failed |= copy->cost.failed;
    return fold_cost_share(&copy->cost, copy->limits) <= most_share;
}

void fold_copy_finish(struct fold_copy *copy) {
    map_free(&copy->index);
    fold_cost_clear(&copy->cost);

    /* A try that was given up has used more of the buffer than the last one needs. */
    char *shrunk = copy->bytes.bytes ? realloc(copy->bytes.bytes, copy->bytes.length + 1) : NULL;
    if (shrunk) {
        copy->bytes.bytes = shrunk;
        copy->bytes.capacity = copy->bytes.length + 1;
    }
}
