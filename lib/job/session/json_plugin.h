/* The options that json.so serves. These need the runtime's lock. */
#pragma once

#include "base/file.h"
#include "job/core/channel.h"

/* Says which of a new channel's options are ignored for want of the plug-in. */
void json_plugin_check(const struct ranktap_channel *channel);
/* What writes the channel's profile as JSON, or NULL if it is written as .cali. */
file_writer *json_plugin_writer(const struct spec_channel *spec);
