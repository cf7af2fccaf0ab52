/* The options `overhead` and `time.period`. A helper thread keeps account of what recording costs,
 * moves nodes to the coarse clock when that is too much, and then drives that clock.
 * These need the runtime's lock. */
#pragma once

#include "job/core/channel.h"

/* For each channel, once its modes are open. What one channel wants timed is timed for all. */
void budget_notice_channel(const struct ranktap_channel *channel);
/* Once a channel has left the runtime's list. */
void budget_notice_channel_end(void);
/* From now on every visit is timed again. */
void budget_stop(void);

/* The config's `overhead` in millionths of the run, or 0 if it has none. */
uint32_t budget_of(const struct spec_channel *spec);
