/* Checks the bindings of ranks and threads. */
#pragma once

#include "modes/placement/report/placement.h"

/* placement_list, and then the problems. False when memory runs out; free it either way. */
bool placement_build(struct placement *placement, const struct profile *profile) MUST_CHECK;
