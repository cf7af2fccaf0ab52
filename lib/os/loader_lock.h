/* The lock that dlopen holds while it runs a library's constructors.
 *
 * A constructor may call the library, so whoever will call the loader under the runtime's lock must
 * take this one first. And a constructor may wait for another thread, so nobody may wait for this
 * one without end. glibc offers neither, so the lock is found in its own data. Where it cannot be
 * found, taking it succeeds and does nothing. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>

/* It is recursive. Returns false if another thread has kept it for so long. */
bool loader_lock_take(unsigned wait_ms) MUST_CHECK;
void loader_lock_release(void);
/* Whether this thread last failed to take it, and still would. */
bool loader_lock_is_out_of_reach(void);
/* Whether the calling thread has it. */
bool loader_lock_is_held(void);

/* The lock of the list of libraries, which dl_iterate_phdr takes. Returns false at once if another
 * thread has it. */
bool loader_lock_try_list(void) MUST_CHECK;
void loader_lock_release_list(void);
