/* Choosing one event in N at random, by the number of events to pass over between choices. */
#pragma once

#include "base/compiler.h"

#include <stdint.h>

/* Gaps are uniformly random in 0..2N-2. That averages one chosen event in N, and cannot lock onto
 * the rhythm of a loop. Any `state` will do to start from. */
HOT_INLINE uint32_t gaps_draw(uint64_t *state, uint64_t period) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)((*state >> 32) * (2 * period - 1) >> 32);
}
