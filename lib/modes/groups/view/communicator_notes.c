#include "modes/groups/view/communicator_notes.h"

#include "profile/packed.h"

#include <stdlib.h>
#include <string.h>

static uint32_t read_small(struct packed_reader *reader) {
    return (uint32_t)packed_read_integer(reader, INT32_MAX);
}

static const char *read_name(struct communicator_notes *notes, struct packed_reader *reader) {
    const char *copy = arena_copy(&notes->strings, packed_read_string(reader));
    notes->failed |= !copy;
    return copy ? copy : "";
}

static void read_group(struct communicator_notes *notes, struct packed_reader *reader) {
    struct noted_group read = {.number = read_small(reader)};
    read.first_key = packed_read_integer(reader, UINT64_MAX);
    read.size = read_small(reader);
    read.made = packed_read_integer(reader, UINT64_MAX);
    read.heir = read_small(reader);
    read.site_key = packed_read_integer(reader, UINT64_MAX);
    read.function = read_name(notes, reader);
    read.name = read_name(notes, reader);

    /* A copy of a live journal may hold both halves of a live note. */
    if (reader->damaged || communicator_notes_group(notes, read.number))
        return;

    struct noted_group *slot = ARRAY_ADD(notes->groups);
    if (slot)
        *slot = read;
    notes->failed |= !slot || !map_add(&notes->group_index, read.number, notes->groups.count - 1);
}

static void read_site_group(struct communicator_notes *notes, struct packed_reader *reader) {
    uint64_t key = packed_read_integer(reader, UINT64_MAX);
    uint32_t group = read_small(reader);
    if (!reader->damaged && map_find(&notes->site_groups, key) == MAP_NONE)
        notes->failed |= !map_add(&notes->site_groups, key, group);
}

void communicator_notes_read(struct communicator_notes *notes,
                             const struct journal_contents *contents) {
    struct text rows = {0};
    *notes = (struct communicator_notes){0};

    for (uint32_t i = 0; i < contents->notes.count; i++) {
        const struct journal_note *note = journal_note_at(contents, i);
        if (note->record.parent || !*note->rows)
            continue;

        text_truncate(&rows, 0);
        text_add(&rows, note->rows);
        struct packed_reader reader = {.rows = rows.failed ? NULL : rows.bytes};

        for (const char *keyword; (keyword = packed_next_row(&reader));) {
            if (strcmp(keyword, "group") == 0)
                read_group(notes, &reader);
            else if (strcmp(keyword, "site_group") == 0)
                read_site_group(notes, &reader);
        }
    }

    notes->failed |= rows.failed;
    text_free(&rows);
}

const struct noted_group *communicator_notes_group(const struct communicator_notes *notes,
                                                   uint32_t number) {
    uint32_t found = map_find(&notes->group_index, number);
    return found == MAP_NONE ? NULL : &notes->groups.items[found];
}

void communicator_notes_free(struct communicator_notes *notes) {
    free(notes->groups.items);
    map_free(&notes->group_index);
    map_free(&notes->site_groups);
    arena_free(&notes->strings);
}
