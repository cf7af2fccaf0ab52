/* What OTF2 and the tracer need to know of a frame, from its name. */
#pragma once

#include "modes/trace/plugin/definitions.h"

/* Whether programs call this MPI function in a loop until it finds something. */
bool region_is_poll(const char *name);
/* Returns the id, or MAP_NONE. */
uint32_t region_define(struct definitions *definitions, const char *name, unsigned kind);
