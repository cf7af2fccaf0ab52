/* The modes that are open for a channel. These need the runtime's lock. */
#pragma once

#include "job/core/channel.h"

/* Loads the plug-ins that the channel's options ask for, and offers the channel to every mode. */
void instances_open(struct ranktap_channel *channel);
/* Lets go of them. Each closes once the threads have let go of it too. */
void instances_end(struct ranktap_channel *channel);
/* Runs the mpi_start hooks of all channels. */
void instances_tell_of_mpi(bool started);
