/* The part of a view that states what recording took from the rank. */
#pragma once

#include "journal/contents.h"

/* Comes last, since it reads the rest of the profile. `lead` is the lead thread's number. The
 * channel recorded `run_ticks` of the run, and `outside_ticks` before or after it. `modes_ns` is
 * what modes have priced themselves. */
void view_add_own_cost(struct profile *profile, const struct journal_contents *contents,
                       uint32_t channel, uint32_t lead, uint64_t run_ticks, uint64_t outside_ticks,
                       uint64_t modes_ns);
