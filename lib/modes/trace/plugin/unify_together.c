#include "modes/trace/plugin/unify.h"

#include "modes/trace/plugin/messages.h"
#include "modes/trace/plugin/names.h"

/* Merges all but the names up a binomial tree. Each rank merges its children's into its own. */
static bool merge_together(struct recording *recording,
                           const struct tracer_participants *participants) {
    struct definitions *all = &recording->definitions;
    uint32_t rank = recording->rank, step = 1;
    bool whole = recording->folder.length && !recording->clocks.own.by_date;

    for (; step < recording->size && !(rank & step); step *= 2) {
        if (rank + step < recording->size)
            whole &= definitions_receive(participants, rank + step, all);
    }

    if (rank != 0)
        definitions_send(participants, rank - step, whole ? all : NULL, PACK_TO_MERGE);
    return whole;
}

/* Merging only appends, so the rank's own definitions are the first `counts` of each kind. */
static bool write_own(const struct recording *recording, const uint32_t *counts,
                      const struct definitions *ids, const struct name_ids *name_ids) {
    struct definitions own = recording->definitions;
    for (int kind = 0; kind < DEFINED_KINDS; kind++)
        own.of[kind].count = counts[kind];

    return rank_files_write(recording->folder.bytes, &own, ids, name_ids, &recording->clocks.own);
}

bool unify_together(struct recording *recording, const struct tracer_participants *participants) {
    struct definitions *all = &recording->definitions, ids = {0};
    struct name_ids name_ids = {0};
    bool is_first = recording->rank == 0;

    uint32_t own_counts[DEFINED_KINDS];
    for (int kind = 0; kind < DEFINED_KINDS; kind++)
        own_counts[kind] = all->of[kind].count;

    struct whole_archive *archive = NULL;
    bool whole = merge_together(recording, participants);
    if (is_first && whole)
        archive = archive_open_whole(recording, all, &recording->clocks.own);

    whole = definitions_share_ids(participants, archive ? all : NULL, &ids) && whole;

    const struct defined_rank *own = definitions_bytes(all, DEFINED_RANK, recording->rank);
    whole = participants->all(whole && own && names_make_ids(own, &name_ids)) &&
            names_write_together(all, archive, participants, recording->rank, recording->size,
                                 &name_ids);
    whole = participants->all(whole &&
                              write_own(recording, own_counts, is_first ? all : &ids, &name_ids));

    definitions_free(&ids);
    names_free_ids(&name_ids);
    return participants->all(is_first ? archive_close_whole(archive, whole) : whole);
}
