/* The part of placement_build that judges the bindings. */
#pragma once

#include "modes/placement/report/placement.h"

/* Fills `problems` from the hosts and ranks. False when memory runs out. */
bool placement_find_problems(struct placement *placement) MUST_CHECK;
