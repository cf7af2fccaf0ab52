/* The modes that run on one thread: starting and stopping them, and reading their counters. */
#pragma once

#include "job/core/thread.h"

/* These three need the runtime's lock. */

/* Makes the channel's modes active on the thread, and starts those that are new to it. */
void slots_activate(struct ranktap_thread *thread, const struct ranktap_channel *channel);
/* Makes all inactive. Stops those whose channel has ended, or with `all` every one. */
void slots_stop(struct ranktap_thread *thread, bool all);
/* The last user to let go closes the mode. */
void slots_release_instance(struct mode_instance *instance);

/* Once the slots are active: finds the frames that need only one of them. */
void slots_open_quick_paths(struct ranktap_thread *thread);

/* Adds the rise of the slot's counters since their last reading to `node`, which may be NULL. */
void slots_read_counters(struct mode_slot *slot, const struct journal_node *node);
/* The same for all slots and the current region, before a snapshot. */
void slots_read_all_counters(struct ranktap_thread *thread);
