/* Turns a journal into one rank's profile for one channel. */
#pragma once

#include "journal/contents.h"

/* Open frames count up to the header's seen_ticks. With a `state`, the run is unfinished and the
 * profile says where each thread stands. NULL if memory runs out. */
struct profile *journal_view(const struct journal_contents *contents, uint32_t channel,
                             const char *state);
/* The same for a finished run, as a profile that is kept small: see profile/compact.h. */
struct profile *journal_view_compact(const struct journal_contents *contents, uint32_t channel);
