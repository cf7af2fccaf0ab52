/* The part of journal_view that makes the tables of profile/stacks.h. */
#pragma once

#include "journal/frame_names.h"
#include "journal/view_values.h"

/* `ticks` has the time of each of the journal's nodes. */
void view_add_code(struct profile *profile, const struct journal_contents *contents,
                   uint32_t channel, const struct channel_notes *notes,
                   const struct destination *destinations, const uint64_t *ticks,
                   struct frame_names *known_names);
