/* hangs.timeout and hangs.abort. These are for the hooks of the same names. */
#pragma once

#include "job/core/channel.h"

void timeout_open(const struct ranktap_channel *channel);
void timeout_ranks_known(bool all_met);
void timeout_channel_ended(const struct ranktap_channel *channel);
