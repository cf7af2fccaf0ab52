/* Opens, starts and ends channels. These need the runtime's lock. */
#pragma once

#include "job/core/channel.h"

/* A channel that is not yet started, or NULL after a message. */
struct ranktap_channel *channels_open(const struct spec_channel *spec, bool automatic);
void channels_set_started(struct ranktap_channel *channel, bool started);
/* Frees the channel. Unless `saved`, its journal is kept for recovery. */
void channels_end(struct ranktap_channel *channel, bool saved);
