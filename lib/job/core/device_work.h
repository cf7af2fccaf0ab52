/* Passes each piece of a GPU's work from the mode that hears of it to those that asked for it. */
#pragma once

#include "job/core/channel.h"

/* For an instance that has `take_device_work`. Returns false if memory runs out. */
bool device_work_subscribe(const struct mode_instance *instance) MUST_CHECK;
/* Once this returns, the instance gets no more. */
void device_work_unsubscribe(const struct mode_instance *instance);
/* Never takes the runtime's lock, whose holder may be waiting for the caller. */
void device_work_tell(const struct ranktap_device_work *work);
