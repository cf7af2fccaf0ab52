/* The journals of all this user's processes in one folder: finding and saving them. */
#pragma once

#include "journal/journal.h"

#include <sys/stat.h>

/* RANKTAP_JOURNAL_DIR, else /dev/shm. */
const char *journal_default_folder(void);

/* Whether the journal's process is running. Where locks cannot tell, this may watch the journal's
 * heartbeat for a second. */
bool journal_is_alive(int descriptor);
bool journal_is_from_this_host(const struct journal_header *header);
/* When the process was last known to be alive, on the wall clock. */
uint64_t journal_seen_wall_ns(const struct journal_header *header);

struct found_journal {
    const char *name;
    int descriptor;
    struct stat status;
    struct journal_header *header; /* The whole file, mapped. */
};

/* These five are safe in a signal handler. */
typedef void journal_visit(void *context, const struct found_journal *found);
void journal_visit_file(int folder, const char *name, journal_visit *visit, void *context);
void journal_visit_folder(int folder, journal_visit *visit, void *context);
/* Those that this user's processes still hold open after their files were removed. */
void journal_visit_unlinked(journal_visit *visit, void *context);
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
