/* What the option `diagnose` had to do without, because the machine could not serve it. */
#pragma once

#include "profile/profile.h"

enum { LEFT_OUT_LIMIT = 16 };

struct left_out {
    uint32_t count;
    struct {
        const char *name, *reason; /* The profile's strings. The reason is one rank's. */
    } each[LEFT_OUT_LIMIT];
};

struct left_out left_out_of(const struct profile *profile);
