/* Writes a finished profile in the form that its channel asks for. These need the runtime's lock.
 */
#pragma once

#include "job/core/channel.h"

/* Also prints its warnings. `profile` is NULL if the merge failed. Says why if it returns false. */
bool output_write_profile(struct ranktap_channel *channel, struct profile *profile);

/* Steps of that, for output.c and output_parts.c. */

/* Adds the metadata, and whatever the modes add to a merged profile. */
void output_complete_profile(struct profile *profile, const struct ranktap_channel *channel);
void output_print_warnings(const struct profile *profile);
bool output_is_cali_file(const struct ranktap_channel *channel);
/* Adds the output's path with its %names% filled in. A part gets the rank's own name. */
void output_add_path(struct text *path, const struct ranktap_channel *channel,
                     const struct profile *profile, uint32_t rank);
void output_add_part_name(struct text *path, const char *whole, uint32_t rank);
/* Until the next call, this channel's output goes to the descriptor. Parts and traces do not. */
void output_write_redirect(const struct ranktap_channel *channel, int descriptor);
