#include "journal/live_note.h"

#include <stdio.h>

/* A record whose first byte is 0 is empty, whatever follows. Every row begins with the separator,
 * which is therefore the byte that is stored last. */
#define ROW_SEPARATOR ';'

bool live_note_open(struct live_note *note, struct journal *journal,
                    const struct journal_channel *channel, size_t room_bytes) {
    *note = (struct live_note){.room_bytes = room_bytes};
    note->shown = journal_add_empty_note(journal, channel, room_bytes);
    note->spare = journal_add_empty_note(journal, channel, room_bytes);
    return note->shown && note->spare;
}

void live_note_add_row(struct live_note *note, const char *format, ...) {
    char *separator = note->spare + note->length;
    size_t room = note->room_bytes - note->length - 1;

    va_list fields;
    va_start(fields, format);
    size_t length = (size_t)vsnprintf(separator + 1, room, format, fields);
    va_end(fields);
    if (length >= room)
        return;

    if (note->length)
        *separator = ROW_SEPARATOR;
    note->length += 1 + length;
}

void live_note_publish(struct live_note *note) {
    char *fresh = note->spare;
    PUBLISH(*note->shown, '\0');
    PUBLISH(*fresh, note->length ? ROW_SEPARATOR : '\0');

    note->spare = note->shown;
    note->shown = fresh;
    note->length = 0;
}
