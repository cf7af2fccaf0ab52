/* Turns what this rank has recorded so far into a profile. */
#pragma once

#include "job/core/channel.h"

/* Needs the runtime's lock. Collective if `together`. The caller frees the profile, which is NULL
 * if memory ran out. */
struct profile *snapshot_take(struct ranktap_channel *channel, bool together);
