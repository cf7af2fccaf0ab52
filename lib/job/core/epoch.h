/* Keeps threads in step with the channels.
 *
 * The epoch rises whenever the set of recording channels changes. Each thread notices that at its
 * next record, and moves its open frames under the root that names the new set. */
#pragma once

#include "job/core/thread.h"

/* This thread's state, attached and caught up with the epoch, or NULL if nothing can be recorded.
 * Reads the config first if need be. Preserves errno. */
struct ranktap_thread *thread_current(void);
/* The offset of the root that any thread last moved to, or 0. */
uint32_t epoch_latest_root(void);

/* These two need the runtime's lock. */

/* Call after a channel has opened, started, stopped or ended. Moves this thread over at once. */
void epoch_raise(void);
/* Makes this the thread that the run's time is taken on. */
void epoch_become_lead(void);
