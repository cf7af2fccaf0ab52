/* Writing a channel's output. */
#pragma once

#include "job/core/channel.h"

/* Takes a snapshot, merges the ranks if they can and should, and writes. Returns whether the
 * output is safe. Call with the lock held once: it is let go while ranks are waited for. */
bool output_flush(struct ranktap_channel *channel);
