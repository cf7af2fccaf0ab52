/* Lists of ranks or CPUs, written as "1,4-7". */
#pragma once

#include "base/text.h"

/* Adds "first-last", or the one number, after a comma unless it `starts_list`. */
void ranges_add(struct text *text, bool starts_list, uint32_t first, uint32_t last);
