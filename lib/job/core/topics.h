/* Passes items from the mode that has them to the modes that asked for them. Nothing here takes the
 * runtime's lock, whose holder may be waiting for the publisher. */
#pragma once

#include "job/core/channel.h"

/* The topics whose items have a type in ranktap/mode.h. */
#define TOPIC_SAMPLES "ranktap.samples"
#define TOPIC_DEVICE_WORK "ranktap.device_work"

typedef void topic_taker(void *state, const void *item);

/* The instance gets items from the moment that it is open. Returns false if memory runs out. */
bool topics_subscribe(const struct mode_instance *instance, const char *topic,
                      topic_taker *take) MUST_CHECK;
/* Once this returns, the instance gets no more. */
void topics_unsubscribe(const struct mode_instance *instance);

/* To the subscribers in one channel, or with NULL in all. Allocates nothing. */
void topics_publish(const struct ranktap_channel *channel, const char *topic, const void *item);
