/* What the files behind cali.h share. */
#pragma once

#include "profile/profile.h"

/* Formats the value under a guard, so the program's locale and flags are left alone. */
void api_set_global(const char *name, enum profile_type type, const char *format, ...)
    PRINTF_LIKE(3, 4);
