/* Values that a rank should have, and could not work out.
 *
 * Such a rank has a cell of the metric NAME.ranktap_unknown in place of NAME. A sum or a greatest
 * value over the other ranks would be wrong, so that node then loses NAME on all ranks. */
#pragma once

#include "profile/model.h"

#define METRIC_UNKNOWN_SUFFIX ".ranktap_unknown"

void unknown_drop_values(struct profile *profile);
