/* Turns a journal into one rank's profile for one channel. */
#pragma once

#include "journal/contents.h"
#include "journal/frame_names.h"

/* Open frames count up to the header's seen_ticks. With a `state`, the run is unfinished and the
 * profile says where each thread stands. NULL if memory runs out. */
struct profile *journal_view(const struct journal_contents *contents, uint32_t channel,
                             const char *state);

/* What spares the views of a run's ranks from repeating one another's work. Start from {0}, and
 * give `names` a profile for its strings. */
struct view_cache {
    struct map notes; /* See journal_read_notes. */
    struct frame_names names;
};

/* journal_view for a profile that is merged into the earlier ones that had this cache. It may lack
 * the globals and columns that those have. */
struct profile *journal_view_next(const struct journal_contents *contents, uint32_t channel,
                                  const char *state, struct view_cache *cache);

/* journal_view for a finished run, as a profile that is kept small: see profile/compact.h. */
struct profile *journal_view_compact(const struct journal_contents *contents, uint32_t channel);
