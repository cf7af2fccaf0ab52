/* Messages are counted by the low bits of their tags. So of several receives in one wait, each may
 * seem to have a message although there are not enough for all. */
#pragma once

#include "modes/hangs/waits.h"

/* Sets `lacks_message` in the operations of a thread that waits for all of them. */
void shortage_mark(const struct waits *waits, struct operation *operations, uint32_t count);
