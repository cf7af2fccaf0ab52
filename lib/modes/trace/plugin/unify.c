#include "modes/trace/plugin/unify.h"

#include "base/file.h"
#include "modes/trace/plugin/archive.h"
#include "modes/trace/plugin/folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PART_SUFFIX ".part"

enum { PACKED_LIMIT_BYTES = 1 << 30 };

static struct defined_rank *rank_in(const struct definitions *definitions, uint32_t rank) {
    return definitions_bytes(definitions, DEFINED_RANK, rank);
}

static bool merge(struct definitions *into, const struct definitions *part) {
    struct text packed = {0};
    definitions_pack(part, PACK_TO_MERGE, &packed);
    bool merged = definitions_unpack(into, &packed);
    text_free(&packed);
    return merged;
}

static void add_scratch(struct text *path, const struct recording *recording) {
    text_printf(path, "%s/" ARCHIVE_NAME "/merging", recording->folder.bytes);
}

static bool write_whole(const struct recording *recording, const struct definitions *all,
                        const struct alignment *own_clock) {
    struct text scratch = {0};
    uint64_t now = alignment_apply(own_clock, clocks_mark(&recording->clocks).ns);
    add_scratch(&scratch, recording);

    bool written = !scratch.failed && all->of[DEFINED_RANK].count == recording->size &&
                   archive_write_whole(recording->folder.bytes, scratch.bytes, all,
                                       (int64_t)(clock_wall_ns() - now));

    text_free(&scratch);
    return written;
}

/* Returns the length. It is 0 if `definitions` is NULL or cannot be packed, which tells the
 * receiver that they were lost. */
static uint64_t pack(const struct definitions *definitions, enum packing packing,
                     struct text *packed) {
    if (definitions)
        definitions_pack(definitions, packing, packed);
    return packed->failed || packed->length > PACKED_LIMIT_BYTES ? 0 : packed->length;
}

static void send_definitions(const struct tracer_team *team, uint32_t rank,
                             const struct definitions *definitions) {
    struct text packed = {0};
    uint64_t length = pack(definitions, PACK_TO_MERGE, &packed);
    team->send(rank, &length, sizeof length);
    team->send(rank, text_string(&packed), length);
    text_free(&packed);
}

static bool receive_definitions(const struct tracer_team *team, uint32_t rank,
                                struct definitions *into) {
    uint64_t length = 0;
    team->receive(rank, &length, sizeof length);

    struct text packed = {.bytes = malloc(length + 1), .length = length};
    bool merged = team->receive(rank, packed.bytes, packed.bytes ? length : 0) && packed.bytes &&
                  definitions_unpack(into, &packed);

    free(packed.bytes);
    return merged;
}

/* Gives the other ranks the final ids. Only rank 0 passes `all`, and only if it is complete. */
static bool share_ids(const struct tracer_team *team, const struct definitions *all,
                      struct definitions *ids) {
    struct text packed = {0};
    uint64_t length = pack(all, PACK_IDS, &packed);
    team->broadcast(&length, sizeof length);

    if (!packed.bytes)
        packed = (struct text){.bytes = malloc(length + 1), .length = length};

    bool shared = team->all(length && packed.bytes) && team->broadcast(packed.bytes, length) &&
                  (all || definitions_unpack(ids, &packed));
    free(packed.bytes);
    return shared;
}

/* Merging only appends, so the rank's own definitions are the first `counts` of each kind. */
static bool write_own(const struct recording *recording, const uint32_t *counts,
                      const struct definitions *ids) {
    struct definitions own = recording->definitions;
    for (int kind = 0; kind < DEFINED_KINDS; kind++)
        own.of[kind].count = counts[kind];

    return archive_write_rank(recording->folder.bytes, &own, ids, &recording->clocks.own);
}

/* The definitions are merged up a binomial tree. Each rank merges its children's into its own,
 * which saves a copy of every name. */
bool unify_together(struct recording *recording, const struct tracer_team *team) {
    struct definitions *all = &recording->definitions, ids = {0};
    const struct alignment *clock = &recording->clocks.own;
    uint32_t own_counts[DEFINED_KINDS];
    for (int kind = 0; kind < DEFINED_KINDS; kind++)
        own_counts[kind] = all->of[kind].count;

    uint32_t rank = recording->rank, step = 1;
    bool whole = recording->folder.length && !clock->by_date;
    for (; step < recording->size && !(rank & step); step *= 2) {
        if (rank + step < recording->size)
            whole &= receive_definitions(team, rank + step, all);
    }

    if (rank != 0)
        send_definitions(team, rank - step, whole ? all : NULL);

    whole = share_ids(team, rank == 0 && whole ? all : NULL, &ids) && whole;
    whole = team->all(whole && write_own(recording, own_counts, rank == 0 ? all : &ids));
    definitions_free(&ids);

    return team->all(whole && (rank != 0 || write_whole(recording, all, clock)));
}

static const char *part_path(struct text *path, const struct recording *recording, uint32_t rank) {
    text_truncate(path, 0);
    folder_add_path(path, recording->folder.bytes, rank, PART_SUFFIX);
    return text_string(path);
}

/* Merging only appends, so a rank's ids are final, and can be written, as soon as it is merged. */
static bool merge_part(const struct recording *recording, const char *path, uint32_t rank,
                       struct definitions *all, struct alignment *first) {
    struct definitions part = {0};
    struct text packed = {0};
    struct error ignored;

    bool is_read = file_read(path, PACKED_LIMIT_BYTES, &packed, &ignored) &&
                   definitions_unpack(&part, &packed);
    text_free(&packed);

    struct defined_rank *described = is_read ? rank_in(&part, rank) : NULL;
    if (described && rank == 0)
        *first = described->clock;
    if (described)
        alignment_by_date(&described->clock, first);

    bool merged = described && merge(all, &part) &&
                  archive_write_rank(recording->folder.bytes, &part, all, &described->clock);
    definitions_free(&part);
    return merged;
}

/* A lone rank's definitions are the whole trace's, so they need no copy. */
static bool unify_alone(const struct recording *recording) {
    const struct definitions *own = &recording->definitions;
    struct defined_rank *described = rank_in(own, 0);
    if (!described)
        return false;

    struct alignment first = described->clock;
    alignment_by_date(&described->clock, &first);
    return archive_write_rank(recording->folder.bytes, own, own, &described->clock) &&
           write_whole(recording, own, &described->clock);
}

static bool write_part(const struct recording *recording) {
    struct text path = {0}, packed = {0};
    struct error ignored;

    bool written = pack(&recording->definitions, PACK_ALL, &packed) &&
                   file_replace(part_path(&path, recording, recording->rank), &packed, &ignored);

    text_free(&path);
    text_free(&packed);
    return written;
}

/* Whether all parts are written, and this rank is the one to merge them. Two ranks may finish at
 * once, so that is the one which succeeds in renaming rank 0's part, to `claimed`. */
static bool claim_parts(const struct recording *recording, struct text *claimed) {
    struct text path = {0};
    bool all_written = true;
    for (uint32_t rank = recording->size; all_written && rank-- > 0;)
        all_written = access(part_path(&path, recording, rank), F_OK) == 0;

    text_printf(claimed, "%s.taken", part_path(&path, recording, 0));
    bool is_claimed = all_written && rename(text_string(&path), text_string(claimed)) == 0;

    text_free(&path);
    return is_claimed;
}

/* Writes the whole trace's definitions, and removes the parts even if that fails. */
static bool merge_parts(const struct recording *recording, const char *first_part) {
    struct text path = {0};
    struct definitions all = {0};
    struct alignment first = {0};
    bool whole = true;

    for (uint32_t rank = 0; rank < recording->size; rank++) {
        const char *part = rank ? part_path(&path, recording, rank) : first_part;
        whole = whole && merge_part(recording, part, rank, &all, &first);
        unlink(part);
    }

    whole = whole && write_whole(recording, &all, &rank_in(&all, recording->rank)->clock);

    definitions_free(&all);
    text_free(&path);
    return whole;
}

bool unify_apart(const struct recording *recording) {
    if (recording->size == 1)
        return unify_alone(recording);
    if (!write_part(recording))
        return false;

    struct text claimed = {0};
    bool whole = true;
    if (claim_parts(recording, &claimed))
        whole = merge_parts(recording, text_string(&claimed));

    text_free(&claimed);
    return whole;
}
