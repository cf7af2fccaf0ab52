/* What the environment's config asks of the mode, before that config has started. */
#pragma once

#include "job/core/runtime.h"

/* Whether a channel with the mode may open in this process. */
bool config_may_want_openmp(void);

bool config_start_slowly(void);

/* `diagnose` waits for MPI, since any helper that the job runs may use OpenMP. A config that names
 * the option starts at the first region. Returns whether a channel now has the mode. */
HOT_INLINE bool config_start_if_asked(void) {
    return UNLIKELY(SHARED_LOAD(runtime_epoch) == EPOCH_UNCONFIGURED) && config_start_slowly();
}
