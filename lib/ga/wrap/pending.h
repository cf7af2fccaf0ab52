/* Which array each nonblocking operation is for. Handles are known by value, since programs copy
 * them. Many are never waited for, so the oldest give way when the table is crowded. */
#pragma once

#include "ga/wrap/arrays.h"

void pending_add(Integer handle, const struct ga_name *array);
/* Returns false if the handle is not known. */
bool pending_find(Integer handle, struct ga_name *array, bool finished);
