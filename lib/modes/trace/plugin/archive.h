/* The whole trace's file of definitions. */
#pragma once

#include "modes/trace/plugin/recording.h"

#define TRACE_FORMAT "1"

/* Begins traces.def with all but the regions and contexts. `own_clock` is this rank's. Returns NULL
 * if a rank is missing from `all`, or if the file cannot be written. */
struct whole_archive *archive_open_whole(const struct recording *recording,
                                         const struct definitions *all,
                                         const struct alignment *own_clock);

/* What a context is in a batch of names. A parent that has no id yet is earlier in the batch. */
struct numbered_context {
    uint64_t parent_key;
    uint32_t parent_id, region_id;
};

/* Adds the regions or the contexts of `batch`, whose ids then begin at `*first_id`. */
bool archive_write_names(struct whole_archive *archive, enum definition_kind kind,
                         const struct definitions *batch, uint32_t *first_id) MUST_CHECK;

/* Puts traces.def and then traces.otf2 in place if the trace `is_complete`, and removes them if
 * not. Frees `archive`, which may be NULL. */
bool archive_close_whole(struct whole_archive *archive, bool is_complete);
