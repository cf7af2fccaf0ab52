/* Copies of journals beside a run's output, which outlive the node's memory. */
#pragma once

#include "journal/journal.h"

/* These two are safe in a signal handler. */

/* Devices such as /dev/null have no place beside them. */
bool journal_has_place_beside(const char *output);
/* Copies a mapped journal of at most `bytes` into `folder`, in place of an earlier copy of itself
 * but of no other. Gives up at the deadline, which is on the monotonic clock. */
bool journal_copy(const struct journal_header *journal, size_t bytes, const char *folder,
                  uint64_t deadline_ns);

/* Copies this run's journals from the folder of `journal` into each of `folders`, within two
 * seconds. Ranks that end together share the work, and none returns before it is done, because
 * the launcher kills the rest when the first one is gone. The first to copy rank 0's calls
 * `speak`, while the others wait. Safe in a signal handler, where that is NULL. */
void journal_rescue(struct journal *journal, const char *const *folders, size_t count,
                    void (*speak)(void));

/* Removes this rank's copy from a folder of copies, or those of its whole run, and then the folder
 * if that left it empty. */
void journal_remove_copies(const char *folder, const struct journal_header *own, bool whole_run);
/* Removes the temporary files that killed ranks have left, and then an empty folder. */
void journal_tidy_copies(const char *folder);
