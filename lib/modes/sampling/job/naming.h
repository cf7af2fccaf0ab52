/* Gets names for the code in a journal, from the symbols plug-in. */
#pragma once

#include "journal/contents.h"

struct ranktap_channel;

/* Comes before a view. With `together` it is collective, and lets go of the runtime's lock
 * meanwhile: rank 0 then reads the debug information for all. `contents` is NULL if there is none.
 */
void naming_begin(const struct ranktap_channel *channel, const struct journal_contents *contents,
                  uint32_t listed_channel, bool together);
/* Closes the files that were read. */
void naming_end(void);
