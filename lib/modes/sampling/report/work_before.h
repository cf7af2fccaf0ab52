/* What ranks ran on their way to each call site at which they may wait. */
#pragma once

#include "tools/report/mode.h"

extern const struct report_table work_before_table;

/* For a site's row of TABLE_CALLSITES, its row of TABLE_WORK_BEFORE, or PROFILE_NONE. That row and
 * its children, the functions, have METRIC_SAMPLED. */
uint32_t work_before_find(const struct profile *profile, uint32_t site);
/* The other way: the row of TABLE_CALLSITES for a site's row in this table. */
uint32_t work_before_site(const struct profile *profile, uint32_t row);
