/* Call-stack sampling. Each thread has a timer, whose signal writes the stack into that thread's
 * ring; a helper thread empties the rings into the journal. */
#pragma once

#include "modes/sampling/job/sampled_threads.h"

/* These four need the runtime's lock. */
void sampler_notice_channel(struct ranktap_channel *channel);
/* Runs the timers exactly while a channel that samples is started. */
void sampler_update(void);
/* The host's take_samples. */
void sampler_add_listener(struct ranktap_channel *channel,
                          void (*take)(void *state, const struct ranktap_sample *sample));
/* Brings the journal up to date. */
void sampler_drain(void);
