/* Regions that begin before any channel exists.
 *
 * A program may start a ConfigManager inside its main region, so the main thread's first regions
 * are remembered by name. Later ones are only counted, which costs next to nothing. */
#pragma once

#include "job/core/thread.h"

#include <caliper/cali.h>

/* Call when a region begins at a depth of at most ranktap_idle.watch. */
void early_remember(const struct tree_label *label, int32_t depth);
/* Enters the regions that are still open, on a thread that has just been attached. */
void early_adopt(struct ranktap_thread *thread);
