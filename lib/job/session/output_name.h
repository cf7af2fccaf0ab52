/* Works out where a channel's output goes. These need the runtime's lock. */
#pragma once

#include "job/core/channel.h"

/* Sets the channel's output and recovery from the origin, and notes them in the journal. */
void output_name_choose(struct ranktap_channel *channel);
/* Has it write a .cali file of this name, in the origin's folder. */
void output_name_divert(struct ranktap_channel *channel, const char *name);
/* The folder that the output goes in, as far as it is known. For a stream, or with no `channel`,
 * the origin's. */
void output_name_add_folder(struct text *folder, const struct ranktap_channel *channel);

/* Warns of each %name% in the channel's output that the profile has no use for. */
void output_name_add_warnings(struct profile *profile, const struct ranktap_channel *channel);
/* For an output that is begun before there is a profile: its path and those warnings, by the
 * metadata so far. */
void output_name_expand_now(struct text *path, const struct ranktap_channel *channel);
void output_name_warn_now(const struct ranktap_channel *channel);
