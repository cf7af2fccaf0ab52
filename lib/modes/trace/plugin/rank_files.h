/* The files of definitions that each location has. */
#pragma once

#include "modes/trace/plugin/definitions.h"

/* The ids that a rank's regions and contexts have in the whole trace, by its own ids. */
struct name_ids {
    uint32_t *regions, *contexts;
    uint32_t region_count, context_count;
};

/* For each location of `own`, which holds one rank: writes how its ids map to those of `all` and
 * `names`, and its clock's offset from rank 0's. */
bool rank_files_write(const char *folder, const struct definitions *own,
                      const struct definitions *all, const struct name_ids *names,
                      const struct alignment *clock) MUST_CHECK;
