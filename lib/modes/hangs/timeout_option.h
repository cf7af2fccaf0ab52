/* The value of hangs.timeout. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Reads a time such as 90, 1.5s, 10m or 2h. 0 if it is none, or under a tenth of a second. */
uint64_t timeout_option_ns(const char *value);
/* An option_rule's check. */
bool timeout_option_check(const char **value, struct error *error);
