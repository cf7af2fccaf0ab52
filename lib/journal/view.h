/* Turns a journal into one rank's profile for one channel. */
#pragma once

#include "journal/contents.h"

/* Open frames count up to the header's seen_ticks. With a `state`, the run is unfinished and the
 * profile says where each thread stands. NULL if memory runs out. */
struct profile *journal_view(const struct journal_contents *contents, uint32_t channel,
                             const char *state);
