/* Gets names for the code in a journal, from the symbols plug-in. */
#pragma once

#include "journal/contents.h"

struct ranktap_channel;

/* Call before the journal is read into a profile. With `together` it is collective, and the leader
 * reads the debug information for all. It may release the runtime's lock meanwhile. `contents` is
 * NULL if this rank has none. */
void naming_begin(const struct ranktap_channel *channel, const struct journal_contents *contents,
                  uint32_t listed_channel, bool together);
/* Closes the files that were read. */
void naming_end(void);
