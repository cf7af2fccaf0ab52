/* Which row each nonblocking operation was counted in. Handles are looked up by value, since
 * programs copy them. Many are never waited for, so when the table is crowded the oldest are
 * replaced. */
#pragma once

#include "modes/ga/wrap/arrays.h"

void pending_add(Integer handle, uint32_t row);
/* Returns 0 if the handle is not known. */
uint32_t pending_find(Integer handle, bool finished);
