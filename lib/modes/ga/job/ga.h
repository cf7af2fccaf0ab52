/* What the Global Arrays mode shares with record.c, which does its recording. */
#pragma once

#include "base/compiler.h"
#include "modes/ga/interface.h"

#include <stdbool.h>
#include <stdint.h>

/* All channels share one tree, so they share these too. */
struct ga_settings {
    uint32_t instances;
    uint32_t period; /* The shortest that any asked for. */
    uint32_t operations, local_bytes, remote_bytes, collective_bytes, latency, wait; /* Metrics. */
    uint32_t types[GA_CALLS]; /* Of frames. */
    bool linked;              /* The program has the wrappers. */
};

extern INTERNAL struct ga_settings ga_settings;
