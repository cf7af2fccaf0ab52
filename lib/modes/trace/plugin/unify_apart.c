/* The end of a trace whose ranks cannot talk. Each leaves a part: a file of packed blocks, each
 * after its length. The first has all but the names, and the others a slice of those, so that the
 * rank that merges the parts never holds a whole one. */
#include "modes/trace/plugin/unify.h"

#include "base/file.h"
#include "modes/trace/plugin/folder.h"
#include "modes/trace/plugin/names.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define PART_SUFFIX ".part"

static struct defined_rank *rank_in(const struct definitions *definitions, uint32_t rank) {
    return definitions_bytes(definitions, DEFINED_RANK, rank);
}

static const char *part_path(struct text *path, const struct recording *recording, uint32_t rank) {
    text_truncate(path, 0);
    folder_add_path(path, recording->folder.bytes, rank, PART_SUFFIX);
    return text_string(path);
}

static bool write_block(int descriptor, const struct definitions *definitions,
                        enum packing packing) {
    struct text block = {0};
    uint64_t length = 0;
    text_add_bytes(&block, &length, sizeof length);
    definitions_pack(definitions, packing, &block);

    if (block.failed) {
        errno = ENOMEM;
    } else {
        length = block.length - sizeof length;
        memcpy(block.bytes, &length, sizeof length);
    }

    bool written = !block.failed && file_write_text(descriptor, &block);
    text_free(&block);
    return written;
}

static bool write_slices(int descriptor, const struct definitions *own, enum definition_kind kind) {
    for (uint32_t first = 0; first < own->of[kind].count; first += BATCH_NAMES) {
        uint32_t left = own->of[kind].count - first;
        struct definitions slice = {0};
        slice.of[kind].items = own->of[kind].items + first;
        slice.of[kind].count = left < BATCH_NAMES ? left : BATCH_NAMES;

        if (!write_block(descriptor, &slice, PACK_ALL))
            return false;
    }

    return true;
}

static bool write_blocks(int descriptor, const void *own) {
    return write_block(descriptor, own, PACK_BUT_NAMES) &&
           write_slices(descriptor, own, DEFINED_REGION) &&
           write_slices(descriptor, own, DEFINED_CONTEXT);
}

static bool write_part(const struct recording *recording) {
    struct text path = {0};
    struct error ignored;
    bool written = file_replace_by(part_path(&path, recording, recording->rank), write_blocks,
                                   &recording->definitions, &ignored);

    text_free(&path);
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

/* Adds what `packing` takes of the next block. */
static bool read_block(FILE *part, struct definitions *into, enum packing packing) {
    struct text block = {0};
    uint64_t length;
    bool is_read = fread(&length, sizeof length, 1, part) == 1 && length <= PACKED_LIMIT_BYTES &&
                   text_make_room(&block, length) && fread(block.bytes, length, 1, part) == 1;

    block.length = is_read ? length : 0;
    is_read = is_read && definitions_unpack(into, &block, packing);
    text_free(&block);
    return is_read;
}

/* Merges all but the part's names. `first` is rank 0's clock, which the others are aligned to. */
static bool merge_part(const char *path, uint32_t rank, struct definitions *all,
                       struct alignment *first) {
    FILE *part = fopen(path, "re");
    if (!part)
        return false;

    struct defined_rank *described =
        read_block(part, all, PACK_TO_MERGE) ? rank_in(all, rank) : NULL;
    fclose(part);

    if (described && rank == 0)
        *first = described->clock;
    if (described)
        alignment_by_date(&described->clock, first);
    return described;
}

struct merging {
    const struct recording *recording;
    struct definitions all;
    struct whole_archive *archive;
    struct map earlier[DEFINED_KINDS];
};

static bool copy_names(struct merging *merging, FILE *part, enum definition_kind kind,
                       uint32_t count, const struct name_ids *ids) {
    bool whole = true;
    for (uint32_t first = 0; whole && first < count; first += BATCH_NAMES) {
        struct definitions slice = {0};
        whole =
            read_block(part, &slice, PACK_ALL) &&
            names_write_alone(&slice, kind, first, merging->archive, &merging->earlier[kind], ids);
        definitions_free(&slice);
    }

    return whole;
}

/* Adds a part's names to the whole trace's file, and then writes its rank's own files. */
static bool write_rank(struct merging *merging, const char *path, uint32_t rank) {
    FILE *part = fopen(path, "re");
    if (!part)
        return false;

    const struct defined_rank *described = rank_in(&merging->all, rank);
    struct definitions own = {0};
    struct name_ids ids = {0};
    bool written = names_make_ids(described, &ids) && read_block(part, &own, PACK_ALL) &&
                   copy_names(merging, part, DEFINED_REGION, ids.region_count, &ids) &&
                   copy_names(merging, part, DEFINED_CONTEXT, ids.context_count, &ids) &&
                   rank_files_write(merging->recording->folder.bytes, &own, &merging->all, &ids,
                                    &described->clock);

    names_free_ids(&ids);
    definitions_free(&own);
    fclose(part);
    return written;
}

/* Writes the whole trace's definitions, and removes the parts even if that fails. Each part is
 * opened twice, since the names follow all other definitions in the file. */
static bool merge_parts(const struct recording *recording, const char *first_part) {
    struct merging merging = {.recording = recording};
    struct text path = {0};
    struct alignment first = {0};
    bool whole = true;

    for (uint32_t rank = 0; whole && rank < recording->size; rank++) {
        const char *part = rank ? part_path(&path, recording, rank) : first_part;
        whole = merge_part(part, rank, &merging.all, &first);
    }

    if (whole)
        merging.archive = archive_open_whole(recording, &merging.all,
                                             &rank_in(&merging.all, recording->rank)->clock);

    for (uint32_t rank = 0; rank < recording->size; rank++) {
        const char *part = rank ? part_path(&path, recording, rank) : first_part;
        whole = whole && merging.archive && write_rank(&merging, part, rank);
        unlink(part);
    }

    whole = archive_close_whole(merging.archive, whole);
    map_free(&merging.earlier[DEFINED_REGION]);
    map_free(&merging.earlier[DEFINED_CONTEXT]);
    definitions_free(&merging.all);
    text_free(&path);
    return whole;
}

/* A lone rank's definitions are the whole trace's, so they need no part. */
static bool unify_alone(const struct recording *recording) {
    const struct definitions *own = &recording->definitions;
    struct defined_rank *described = rank_in(own, 0);
    if (!described)
        return false;

    struct alignment first = described->clock;
    alignment_by_date(&described->clock, &first);

    struct whole_archive *archive = archive_open_whole(recording, own, &described->clock);
    struct name_ids ids = {0};
    bool whole = archive && names_make_ids(described, &ids) &&
                 names_write_alone(own, DEFINED_REGION, 0, archive, NULL, &ids) &&
                 names_write_alone(own, DEFINED_CONTEXT, 0, archive, NULL, &ids) &&
                 rank_files_write(recording->folder.bytes, own, own, &ids, &described->clock);

    names_free_ids(&ids);
    return archive_close_whole(archive, whole);
}

bool unify_apart(struct recording *recording) {
    if (recording->size == 1)
        return unify_alone(recording);
    if (!write_part(recording))
        return false;

    /* The part has them now, and merging needs the room. */
    definitions_free(&recording->definitions);

    struct text claimed = {0};
    bool whole = true;
    if (claim_parts(recording, &claimed))
        whole = merge_parts(recording, text_string(&claimed));

    text_free(&claimed);
    return whole;
}
