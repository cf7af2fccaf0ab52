/* Puts a channel's profile in its file. An earlier run of that name is kept beside it. */
#pragma once

#include "runtime/channel.h"

/* `json` is the content, or NULL for .cali. Needs the runtime's lock. */
bool output_file_write(struct ranktap_channel *channel, const struct profile *profile,
                       const struct text *json, const char *path, struct error *error) MUST_CHECK;
