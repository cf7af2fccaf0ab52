/* Passes each piece of a GPU's work from the mode that hears of it to those that asked for it. */
#pragma once

#include "runtime/channel.h"

/* For an opening that has `take_device_work`. Returns false if memory runs out. */
bool device_work_subscribe(const struct opening *opening) MUST_CHECK;
/* Once this returns, the opening gets no more. */
void device_work_unsubscribe(const struct opening *opening);
/* Never takes the runtime's lock, whose holder may be waiting for the caller. */
void device_work_tell(const struct ranktap_device_work *work);
