/* The files of definitions. */
#pragma once

#include "modes/trace/plugin/definitions.h"

#define TRACE_FORMAT "1"

/* For each location of `own`, which holds one rank: writes how its ids map to those of `all`, and
 * its clock's offset from rank 0's. */
bool archive_write_rank(const char *folder, const struct definitions *own,
                        const struct definitions *all, const struct alignment *clock) MUST_CHECK;
/* Writes traces.def and then traces.otf2, by way of the new folder `scratch`. Adding
 * `date_offset_ns` to rank 0's clock gives the wall clock. */
bool archive_write_whole(const char *folder, const char *scratch, const struct definitions *all,
                         int64_t date_offset_ns) MUST_CHECK;
