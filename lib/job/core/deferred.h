/* Regions that are marked while the config cannot start.
 *
 * Starting it loads plug-ins, which must wait while another thread is inside dlopen. A constructor
 * there may be waiting for this very thread. So the thread times its regions in a table of its own,
 * which goes into the journal later. Modes, traces included, do not see these visits. */
#pragma once

#include "job/core/thread.h"

bool deferred_config_is_blocked(void);

/* Whether the calling thread must defer its regions now. */
HOT_INLINE bool deferred_is_needed(void) {
    return UNLIKELY(SHARED_LOAD(runtime_epoch) == EPOCH_UNCONFIGURED) &&
           deferred_config_is_blocked();
}

void deferred_begin(const struct tree_label *label);
/* As frames_end. */
void deferred_end(const char *name, const char *attribute);

/* Whether any thread has regions that are not in the journal yet. */
bool deferred_exist(void);

/* These two need the runtime's lock. */

/* Records this thread's, and enters those that are still open. */
void deferred_adopt(struct ranktap_thread *thread);
/* Records those of the threads that have not been attached, under a root like `root`. */
void deferred_record_others(const struct journal_node *root);
