/* Work that is cut so finely that dividing it costs more than it gains: regions, a loop's chunks or
 * tasks that are too small. */
#pragma once

#include "modes/openmp/report/region_findings.h"

/* The imbalance of such a region is only a symptom. */
bool is_too_fine(const struct team_times *times);
/* The average rank's time on the way into and out of the regions that are too small. It passes for
 * serial code, since the runtime tells of a region only once it has begun to start it. */
profile_number small_regions_entries_ns(const struct diagnosis *diagnosis,
                                        const struct parallel_regions *regions);
void find_too_fine(struct diagnosis *diagnosis, const struct parallel_regions *regions);
