/* Findings that ranks' totals hide: some ranks reach one call late, and make up for it elsewhere.
 */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_late_ranks(struct diagnosis *diagnosis);
