/* Definitions on their way between ranks. The same messages are exchanged whatever fails. */
#pragma once

#include "modes/trace/plugin/definitions.h"

/* NULL `definitions` make the receiver fail, and so do empty ones. */
void definitions_send(const struct tracer_participants *participants, uint32_t rank,
                      const struct definitions *definitions, enum packing packing);
/* Adds what `rank` has sent. */
bool definitions_receive(const struct tracer_participants *participants, uint32_t rank,
                         struct definitions *into);
/* Gives the other ranks the final ids. Only rank 0 passes `all`, and only if it is complete. */
bool definitions_share_ids(const struct tracer_participants *participants,
                           const struct definitions *all, struct definitions *ids);
