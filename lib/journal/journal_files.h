/* The journals of all this user's processes in one folder: finding them, and telling which are
 * alive. */
#pragma once

#include "journal/journal.h"

#include <sys/stat.h>

/* RANKTAP_JOURNAL_DIR, else /dev/shm. */
const char *journal_default_folder(void);

/* False if the file is no journal. Safe in a signal handler. */
bool journal_read_header(int descriptor, struct journal_header *header);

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

/* These three are safe in a signal handler. */
typedef void journal_visit(void *context, const struct found_journal *found);
void journal_visit_file(int folder, const char *name, journal_visit *visit, void *context);
void journal_visit_folder(int folder, journal_visit *visit, void *context);
/* Those that this user's processes still hold open after their files were removed. */
void journal_visit_unlinked(journal_visit *visit, void *context);
