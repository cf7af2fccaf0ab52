/* metadata(file=F,keys=K). Values become strings, as in Caliper. */
#pragma once

#include "job/core/channel.h"

/* Reads the channel's metadata files, the first time. Only a rank that writes need do so. Needs the
 * runtime's lock. */
void metadata_file_read_all(struct ranktap_channel *channel);
