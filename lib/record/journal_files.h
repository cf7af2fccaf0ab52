/* The journals of all this user's processes in one folder: finding, saving and clearing them. */
#pragma once

#include "record/journal.h"

#define JOURNAL_PREFIX "ranktap-"

/* RANKTAP_JOURNAL_DIR, else /dev/shm. */
const char *journal_default_folder(void);

/* Whether the journal's process is running on this machine. */
bool journal_is_alive(int descriptor);
/* When the process was last known to be alive, on the wall clock. */
uint64_t journal_seen_wall_ns(const struct journal_header *header);

/* Copies this run's journals from the folder of `journal` into each of `folders`, within two
 * seconds. Ranks that end together share the work, and none returns before it is done, because
 * the launcher kills the rest when the first one is gone. The first to copy rank 0's calls
 * `speak`, while the others wait. Safe in a signal handler, where that is NULL. */
void journal_rescue(struct journal *journal, const char *const *folders, size_t count,
                    void (*speak)(void));

/* Removes journals of dead processes: those for the output `superseded_key` (0 for none), those
 * older than a week, and the oldest beyond 256 MB. */
void journal_sweep(const char *folder, uint64_t superseded_key);

/* Removes the files that match `pattern` from a folder of rescued copies, and then the folder if
 * that left it empty. */
void journal_remove_copies(const char *folder, const char *pattern);
