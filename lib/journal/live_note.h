/* A note that is written again and again, in place, so that a killed process leaves its latest
 * text. It has two records and fills the empty one, so that the text is never half written.
 * One thread at a time uses it. Nothing here allocates, except in the journal. */
#pragma once

#include "journal/journal.h"

struct live_note {
    char *shown, *spare; /* The rows of the two records. */
    size_t room_bytes, length;
};

/* Returns false if the journal has no room. */
bool live_note_open(struct live_note *note, struct journal *journal,
                    const struct journal_channel *channel, size_t room_bytes) MUST_CHECK;
/* Adds a row of format.h to the next text, if it fits. Fields must need no escapes. */
void live_note_add_row(struct live_note *note, const char *format, ...) PRINTF_LIKE(2, 3);
/* The rows that were added since the last call replace the earlier ones. */
void live_note_publish(struct live_note *note);
