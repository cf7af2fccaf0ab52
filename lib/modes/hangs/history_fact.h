/* Histories as a fact of each rank: how they reach the merge of a run that finishes. */
#pragma once

#include "modes/hangs/history.h"

#define FACT_HISTORIES "hangs.collectives"

/* Does nothing if there are none. */
void history_fact_write(struct profile *profile, uint32_t rank, const struct histories *histories,
                        struct call_sites *sites);
/* Adds those of all ranks, and empties their facts. */
void history_facts_take(struct histories *histories, struct call_sites *sites,
                        struct profile *profile);
