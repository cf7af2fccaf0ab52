/* Points the program's imports of libgomp's functions at the wrappers.
 *
 * Only the starters are exported, so a process that records nothing never meets the other wrappers.
 * The starters' imports are redirected too where the runtime comes before the library. */
#pragma once

#include "modes/openmp/job/gomp_functions.h"

/* Does nothing unless an object has been loaded since the last time. `starters` are the starters'
 * wrappers. Thread-safe, and preserves errno. */
void gomp_imports_redirect(void *const starters[GOMP_CALLS]);
