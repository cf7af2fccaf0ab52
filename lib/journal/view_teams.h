/* The part of the view that makes the tables of profile/teams.h. */
#pragma once

#include "journal/view_values.h"

/* Adds the regions' calls and times, and sets the destinations of their values. `ticks` has each
 * node's, with its open visit. */
void view_place_teams(struct profile *profile, const struct journal_contents *contents,
                      uint32_t channel, const struct channel_notes *notes,
                      struct destination *destinations, const uint64_t *ticks);
