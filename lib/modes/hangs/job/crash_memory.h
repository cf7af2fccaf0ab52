/* Follows the memory in use, since nothing can be recorded once SIGKILL has come. */
#pragma once

#include "modes/hangs/crash_records.h"

/* Takes the first reading. */
void crash_memory_open(struct vitals *vitals);
/* Returns the ns until the next reading is due: the less memory is left, the sooner. */
uint64_t crash_memory_read(struct vitals *vitals);
