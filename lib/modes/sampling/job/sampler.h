/* Call-stack sampling. Each thread has a timer, whose signal writes the stack into that thread's
 * ring; a helper thread empties the rings into the journal. All channels share one sampler.
 * These need the runtime's lock. */
#pragma once

#include "job/core/channel.h"

/* For a channel that asks for samples. Returns false, after a warning, if it cannot have them. */
bool sampler_open(const struct ranktap_channel *channel);
/* The timers run exactly while some such channel is started. */
void sampler_set_started(const struct ranktap_channel *channel, bool started);
/* MPI is starting, or has started. */
void sampler_notice_mpi(void);
/* Brings the journal up to date. */
void sampler_drain(void);
