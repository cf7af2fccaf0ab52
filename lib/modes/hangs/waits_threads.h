/* Reads what a rank's threads are doing. */
#pragma once

#include "modes/hangs/waits_reading.h"

/* Its communicators must have been read. */
void waits_take_threads(struct reading *reading);
