/* Gives regions and calling contexts their ids in the whole trace.
 *
 * Ranks may each have many names of their own, so no rank ever holds them all. The names go to
 * traces.def one bounded batch at a time, and each rank keeps only the ids of its own. */
#pragma once

#include "modes/trace/plugin/archive.h"
#include "modes/trace/plugin/rank_files.h"

enum { BATCH_NAMES = 8192 };

/* Makes room for the ids of that rank's names. They are to be freed, also after a failure. */
bool names_make_ids(const struct defined_rank *rank, struct name_ids *ids) MUST_CHECK;
void names_free_ids(struct name_ids *ids);

/* Collective. Only rank 0 passes `archive`. */
bool names_write_together(const struct definitions *own, struct whole_archive *archive,
                          const struct tracer_participants *participants, uint32_t rank,
                          uint32_t size, const struct name_ids *ids) MUST_CHECK;

/* For ranks that cannot talk, one after another. `slice` has the rank's names of one kind, from its
 * id `first` on; slices come in order, and regions before contexts. `earlier` starts from {0}, and
 * keeps the ids that earlier ranks' names got. It is NULL if there is only one rank. */
bool names_write_alone(const struct definitions *slice, enum definition_kind kind, uint32_t first,
                       struct whole_archive *archive, struct map *earlier,
                       const struct name_ids *ids) MUST_CHECK;
