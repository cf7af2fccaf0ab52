#include "modes/trace/plugin/names.h"

#include "modes/trace/plugin/messages.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_BYTES = 1 << 20, EARLIER_NAMES = 170000 };

/* The state while a rank's names of one kind get their ids. */
struct numbering {
    const struct definitions *own;
    const struct name_ids *all_ids;
    enum definition_kind kind;
    uint32_t offset; /* The rank's id for the first name in `own`, which may be a slice. */
    uint32_t *ids;   /* Of the names in `own`. MAP_NONE where there is none yet. */
    uint32_t first;  /* All names before this one have ids. */
};

struct name_batch {
    struct definitions names;
    size_t bytes;
};

static uint32_t *new_ids(uint32_t count) {
    uint32_t *ids = malloc((count + 1) * sizeof *ids);
    return ids ? memset(ids, 0xff, count * sizeof *ids) : NULL;
}

bool names_make_ids(const struct defined_rank *rank, struct name_ids *ids) {
    *ids = (struct name_ids){new_ids(rank->region_count), new_ids(rank->context_count),
                             rank->region_count, rank->context_count};
    return ids->regions && ids->contexts;
}

void names_free_ids(struct name_ids *ids) {
    free(ids->regions);
    free(ids->contexts);
}

static struct numbering start_numbering(const struct definitions *own, const struct name_ids *ids,
                                        enum definition_kind kind, uint32_t offset) {
    uint32_t *of_kind = kind == DEFINED_REGION ? ids->regions : ids->contexts;
    return (struct numbering){own, ids, kind, offset, of_kind + offset, 0};
}

static bool is_finished(struct numbering *numbering) {
    uint32_t count = numbering->own->of[numbering->kind].count;
    while (numbering->first < count && numbering->ids[numbering->first] != MAP_NONE)
        numbering->first++;

    return numbering->first == count;
}

static void give_id(struct numbering *numbering, uint64_t key, uint32_t id) {
    uint32_t own_id = definitions_find(numbering->own, numbering->kind, key);
    if (own_id != MAP_NONE)
        numbering->ids[own_id] = id;
}

/* False if the batch can take no more. Callers then stop, so a context never lacks its parent. */
static bool add_to_batch(struct name_batch *batch, enum definition_kind kind,
                         const struct definition *name) {
    uint32_t count = batch->names.of[kind].count;
    if (count == BATCH_NAMES || batch->bytes >= BATCH_BYTES)
        return false;

    uint32_t id = definitions_add_copy(&batch->names, kind, *name);
    if (id == count)
        batch->bytes += name->size;
    return id != MAP_NONE;
}

static struct numbered_context with_ids(const struct numbering *numbering,
                                        const struct defined_context *context) {
    struct numbered_context numbered = {.parent_id = MAP_NONE,
                                        .region_id = numbering->all_ids->regions[context->region]};
    if (context->parent == MAP_NONE)
        return numbered;

    const struct definition *contexts = numbering->own->of[DEFINED_CONTEXT].items;
    numbered.parent_id = numbering->all_ids->contexts[context->parent];
    if (numbered.parent_id == MAP_NONE)
        numbered.parent_key = contexts[context->parent - numbering->offset].key;
    return numbered;
}

/* Fills the batch with the first of the rank's names that have no id. */
static void offer(const struct numbering *numbering, struct name_batch *batch) {
    enum definition_kind kind = numbering->kind;
    for (uint32_t i = numbering->first; i < numbering->own->of[kind].count; i++) {
        if (numbering->ids[i] != MAP_NONE)
            continue;

        struct definition name = numbering->own->of[kind].items[i];
        struct numbered_context context;
        if (kind == DEFINED_CONTEXT) {
            context = with_ids(numbering, name.bytes);
            name = (struct definition){.key = name.key, .bytes = &context, .size = sizeof context};
        }

        if (!add_to_batch(batch, kind, &name))
            return;
    }
}

/* What does not fit, or is lost, is offered again in the next round. */
static void add_offer_of(const struct tracer_participants *participants, uint32_t rank,
                         enum definition_kind kind, struct name_batch *batch) {
    struct definitions offered = {0};
    bool has_room = definitions_receive(participants, rank, &offered);
    for (uint32_t i = 0; has_room && i < offered.of[kind].count; i++)
        has_room = add_to_batch(batch, kind, &offered.of[kind].items[i]);

    definitions_free(&offered);
}

/* What rank 0 tells the others after it has written a batch. */
struct announcement {
    uint32_t first_id, count;
    uint64_t keys[BATCH_NAMES];
};

/* Joins the ranks' offers up a binomial tree. Rank 0 writes them, and fills `written`. */
static void write_one_batch(const struct numbering *numbering, struct whole_archive *archive,
                            const struct tracer_participants *participants, uint32_t rank,
                            uint32_t size, struct announcement *written) {
    enum definition_kind kind = numbering->kind;
    struct name_batch batch = {0};
    offer(numbering, &batch);

    uint32_t step = 1;
    for (; step < size && !(rank & step); step *= 2) {
        if (rank + step < size)
            add_offer_of(participants, rank + step, kind, &batch);
    }

    written->count = 0;
    if (rank != 0)
        definitions_send(participants, rank - step, &batch.names, PACK_ALL);
    else if (archive_write_names(archive, kind, &batch.names, &written->first_id))
        written->count = batch.names.of[kind].count;

    for (uint32_t i = 0; i < written->count; i++)
        written->keys[i] = batch.names.of[kind].items[i].key;
    definitions_free(&batch.names);
}

static bool learn_ids(struct numbering *numbering, const struct tracer_participants *participants,
                      struct announcement *written) {
    if (!participants->broadcast(written, offsetof(struct announcement, keys)) || !written->count ||
        !participants->broadcast(written->keys, written->count * sizeof *written->keys))
        return false;

    for (uint32_t i = 0; i < written->count; i++)
        give_id(numbering, written->keys[i], written->first_id + i);
    return true;
}

static bool number_together(struct numbering numbering, struct whole_archive *archive,
                            const struct tracer_participants *participants, uint32_t rank,
                            uint32_t size, struct announcement *written) {
    enum { FAILED, UNFINISHED, STATES };
    bool failed = false;

    for (;;) {
        uint64_t ranks[STATES] = {[FAILED] = failed, [UNFINISHED] = !is_finished(&numbering)};
        if (!participants->add_up(ranks, STATES) || ranks[FAILED])
            return false;
        if (!ranks[UNFINISHED])
            return true;

        write_one_batch(&numbering, archive, participants, rank, size, written);
        failed = !learn_ids(&numbering, participants, written);
    }
}

bool names_write_together(const struct definitions *own, struct whole_archive *archive,
                          const struct tracer_participants *participants, uint32_t rank,
                          uint32_t size, const struct name_ids *ids) {
    struct announcement *written = calloc(1, sizeof *written);
    bool whole = participants->all(written) && written &&
                 number_together(start_numbering(own, ids, DEFINED_REGION, 0), archive,
                                 participants, rank, size, written) &&
                 number_together(start_numbering(own, ids, DEFINED_CONTEXT, 0), archive,
                                 participants, rank, size, written);

    free(written);
    return whole;
}

static void take_earlier_ids(struct numbering *numbering, const struct map *earlier) {
    for (uint32_t i = 0; i < numbering->own->of[numbering->kind].count; i++)
        numbering->ids[i] = map_find(earlier, numbering->own->of[numbering->kind].items[i].key);
}

/* A slice may come from a file, and its contexts' ids are used as indexes. */
static bool has_valid_contexts(const struct definitions *slice, uint32_t first,
                               const struct name_ids *ids) {
    for (uint32_t i = 0; i < slice->of[DEFINED_CONTEXT].count; i++) {
        const struct definition *definition = &slice->of[DEFINED_CONTEXT].items[i];
        const struct defined_context *context = definition->bytes;
        if (definition->size != sizeof *context || context->region >= ids->region_count ||
            (context->parent != MAP_NONE && context->parent >= first + i))
            return false;
    }

    return true;
}

/* `earlier` keeps only the first names. A name beyond those is written again for
 * each rank that has it, which OTF2 allows. */
bool names_write_alone(const struct definitions *slice, enum definition_kind kind, uint32_t first,
                       struct whole_archive *archive, struct map *earlier,
                       const struct name_ids *ids) {
    uint32_t count = kind == DEFINED_REGION ? ids->region_count : ids->context_count;
    if (first + slice->of[kind].count > count || !has_valid_contexts(slice, first, ids))
        return false;

    struct numbering numbering = start_numbering(slice, ids, kind, first);
    bool whole = true;
    if (earlier)
        take_earlier_ids(&numbering, earlier);

    while (whole && !is_finished(&numbering)) {
        struct name_batch batch = {0};
        uint32_t first_id = 0;
        offer(&numbering, &batch);
        whole = batch.names.of[kind].count &&
                archive_write_names(archive, kind, &batch.names, &first_id);

        for (uint32_t i = 0; whole && i < batch.names.of[kind].count; i++) {
            uint64_t key = batch.names.of[kind].items[i].key;
            give_id(&numbering, key, first_id + i);
            if (earlier && earlier->count < EARLIER_NAMES)
                whole = map_add(earlier, key, first_id + i);
        }

        definitions_free(&batch.names);
    }

    return whole;
}
