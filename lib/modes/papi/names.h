/* What the counter mode calls the things that it leaves in a profile. */
#pragma once

#include "profile/shares.h"

/* A fact of single ranks. */
#define FACT_SCALED "counters.scaled"
