/* This process's journal: the memory that recording writes to, mapped from a file so that it
 * outlives the process. Thread-safe unless it says otherwise. */
#pragma once

#include "base/error.h"
#include "base/kept_file.h"
#include "base/text.h"
#include "journal/format.h"
#include "journal/mapping.h"

#include <limits.h>
#include <pthread.h>

struct journal {
    struct journal_header *header; /* Also the base that offsets count from. */
    size_t limit_bytes;
    struct mapping mapping;
    size_t table_bytes;  /* Of all its trees' tables. Atomic. */
    size_t file_bytes;   /* How much of the mapping the file backs. */
    char path[PATH_MAX]; /* Empty if there is no file. */
    /* Kept open, at a high number. Opening it to grow, as a helper thread may at any moment, would
     * take the low number that the program expects next. */
    struct kept_file file;
    bool in_memory;           /* The rest of the mapping is anonymous. */
    int growth_errno;         /* Why the file could not grow, or 0. */
    bool lacks_address_space; /* The mapping could not grow, so records were refused. */
    pthread_mutex_t lock, notes_lock;
    struct journal_segment *notes, *last_notes;
};

/* With no `folder`, or if the file cannot be made, the journal lives in memory; `warning` then
 * gets a text for the second case. Returns false if there is no memory either. */
bool journal_open(struct journal *journal, const char *folder, size_t limit_bytes,
                  struct error *warning) MUST_CHECK;
/* Unlinks the file. Recording may go on. */
void journal_remove(struct journal *journal);
/* For tests and tools: no thread may still record. */
void journal_close(struct journal *journal);

/* Marks the process alive now, and refines the clock's calibration. Safe in a signal handler. */
void journal_touch(struct journal *journal);

/* Zeroed room for a record in `*segment`, which is replaced when full, or NULL past the limit.
 * Readers see the record after journal_publish. One thread owns each `*segment`. */
struct journal_record *journal_reserve(struct journal *journal, struct journal_segment **segment,
                                       uint32_t thread, size_t bytes);
void journal_publish(struct journal_segment *segment, const struct journal_record *record);

struct journal_channel *journal_add_channel(struct journal *journal);
/* `channel` is NULL for a note about the whole process. Returns false if there is no room. */
bool journal_add_note(struct journal *journal, const struct journal_channel *channel,
                      const char *rows);
/* A note about the whole process, for a signal handler: it goes in a segment of its own, since the
 * interrupted thread may be adding a note. One thread at a time may call this. */
bool journal_add_last_note(struct journal *journal, const char *rows);
/* Returns its rows, which are zeroes, or NULL. See live_note.h. */
char *journal_add_empty_note(struct journal *journal, const struct journal_channel *channel,
                             size_t room_bytes);
/* Zeroed room for a JOURNAL_DATA record's state, or NULL. See journal_next_data. */
void *journal_add_data(struct journal *journal, uint64_t key, size_t bytes);

/* A copy to read while threads go on recording. */
void journal_snapshot(struct journal *journal, struct text *copy);

static inline uint32_t journal_offset(const struct journal *journal, const void *record) {
    return (uint32_t)((const char *)record - (const char *)journal->header);
}
