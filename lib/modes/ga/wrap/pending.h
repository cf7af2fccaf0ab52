/* Which row each nonblocking operation was counted in. Handles are known by value, since programs
 * copy them. Many are never waited for, so the oldest give way when the table is crowded. */
#pragma once

#include "modes/ga/wrap/arrays.h"

void pending_add(Integer handle, uint32_t row);
/* Returns 0 if the handle is not known. */
uint32_t pending_find(Integer handle, bool finished);
