/* The real Caliper, where the process has that too. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>

/* False until its symbols have been looked for, and once they are found. */
extern INTERNAL bool real_caliper_is_absent;

/* Looks again, since dlopen may have brought it. Takes the lock of the loader's list. */
bool real_caliper_look(void);
/* The same, but it also finds a static Caliper that exports nothing, by reading the executable. */
bool real_caliper_is_present(void);
/* One of its functions, kept in `*found`; or NULL. */
void *real_caliper_function(void **found, const char *name);

/* The config to run, given the environment's. CALI_CONFIG is Caliper's own, so beside it ranktap
 * runs its default, under a name that Caliper is not told to write. Needs the runtime's lock. */
const char *real_caliper_own_config(const char *text, const char *variable);
