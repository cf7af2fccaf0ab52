#include "journal/contents.h"

#include "journal/journal_files.h"
#include "profile/names.h"
#include "profile/packed.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DECLARED_METRIC_LIMIT = 1024, ROW_DEPTH_LIMIT = 8, KNOWN_NOTE_LIMIT = 10000 };

typedef ARRAY(uint64_t) note_keys;

static bool damaged(struct error *error, size_t offset) {
    return error_set(error, "the journal is damaged at byte %zu", offset);
}

static bool is_root(uint8_t type) { return type == JOURNAL_ROOT || type == JOURNAL_ROOT_IN_RUN; }

bool journal_root_names(const struct journal_node *root, uint32_t channel) {
    const char *list = root->name;
    for (char *end; *list; list = end + (*end != '\0')) {
        if (strtoul(list, &end, 10) == channel)
            return true;
    }
    return false;
}

static bool list_node(struct journal_contents *contents, uint32_t offset, uint32_t thread,
                      size_t bytes) {
    const struct journal_node *node = (const struct journal_node *)(contents->bytes + offset);
    const char *end = contents->bytes + offset + bytes;
    const char *name_end =
        bytes > sizeof *node ? memchr(node->name, '\0', (size_t)(end - node->name)) : NULL;
    if (!name_end || !memchr(name_end + 1, '\0', (size_t)(end - name_end - 1)))
        return false;

    uint32_t parent = map_find(&contents->node_at, node->record.parent);
    if (is_root(node->record.type))
        parent = PROFILE_NONE;
    else if (parent == MAP_NONE) /* A copy of a live journal can hold a child but not its parent. */
        return true;
    else if (contents->nodes.items[parent].thread != thread)
        return false;

    struct listed_node *listed = ARRAY_ADD(contents->nodes);
    if (listed)
        *listed = (struct listed_node){node, name_end + 1, thread, parent};
    return listed && map_add(&contents->node_at, offset, contents->nodes.count - 1);
}

static bool list_record(struct journal_contents *contents, uint32_t offset, uint32_t thread,
                        size_t bytes) {
    const struct journal_record *record = (const struct journal_record *)(contents->bytes + offset);
    uint32_t *slot = NULL;
    if (record->type < JOURNAL_VALUE)
        return list_node(contents, offset, thread, bytes);

    if (record->type == JOURNAL_VALUE && bytes >= sizeof(struct journal_value)) {
        uint32_t node = map_find(&contents->node_at, record->parent);
        struct listed_value *listed = node == MAP_NONE ? NULL : ARRAY_ADD(contents->values);
        if (listed)
            *listed = (struct listed_value){(const struct journal_value *)record, node};
        return listed || node == MAP_NONE;
    }

    if (record->type == JOURNAL_CHANNEL && bytes >= sizeof(struct journal_channel))
        slot = ARRAY_ADD(contents->channels);
    else if (record->type == JOURNAL_FRAME && bytes >= sizeof(struct journal_frame))
        slot = ARRAY_ADD(contents->frames);
    else if (record->type == JOURNAL_WORK_BEFORE && bytes >= sizeof(struct journal_frame))
        slot = ARRAY_ADD(contents->work_before);
    else if (record->type == JOURNAL_NOTE && memchr(record + 1, '\0', bytes - sizeof *record))
        slot = ARRAY_ADD(contents->notes);
    else if (record->type == JOURNAL_DATA)
        slot = ARRAY_ADD(contents->data);

    if (slot)
        *slot = offset;
    return slot != NULL;
}

static bool list_segments(struct journal_contents *contents, size_t length, bool notes_only,
                          struct error *error) {
    for (size_t start = JOURNAL_HEADER_BYTES; start + sizeof(struct journal_segment) <= length;) {
        struct journal_segment segment;
        memcpy(&segment, contents->bytes + start, sizeof segment);
        if (segment.bytes < sizeof segment || segment.bytes % 8 || segment.used > segment.bytes)
            return damaged(error, start);

        bool wanted = !notes_only || segment.thread == JOURNAL_NO_THREAD;
        size_t at = start + sizeof segment, end = start + segment.used;
        while (wanted && at < end && at + sizeof(struct journal_record) <= length) {
            size_t bytes =
                ((const struct journal_record *)(contents->bytes + at))->words * (size_t)8;
            if (at + bytes > length && contents->header.cut_short)
                return true;

            if (bytes < sizeof(struct journal_record) || at + bytes > end || at + bytes > length ||
                !list_record(contents, (uint32_t)at, segment.thread, bytes))
                return damaged(error, at);
            at += bytes;
        }

        start += segment.bytes;
    }

    return true;
}

bool journal_list(struct journal_contents *contents, const char *bytes, size_t length,
                  bool notes_only, struct error *error) {
    struct journal_header *header = &contents->header;
    *contents = (struct journal_contents){.bytes = bytes};
    if (length < JOURNAL_HEADER_BYTES || memcmp(bytes, JOURNAL_MAGIC, sizeof header->magic) != 0)
        return error_set(error, "this is not a journal");

    memcpy(header, bytes, sizeof *header);
    header->host[sizeof header->host - 1] = '\0';
    if (header->version != JOURNAL_VERSION)
        return error_set(error, "journal format %u needs a newer ranktap", header->version);

    if (header->size > PROFILE_RANK_LIMIT || header->rank >= header->size ||
        header->state >= JOURNAL_STATES || header->used_bytes > JOURNAL_LIMIT_BYTES)
        return damaged(error, 0);

    if (header->used_bytes > length && !header->cut_short)
        return error_set(error, "the journal is cut short");

    return list_segments(contents, header->used_bytes < length ? header->used_bytes : length,
                         notes_only, error);
}

void journal_contents_free(struct journal_contents *contents) {
    free(contents->nodes.items);
    free(contents->values.items);
    free(contents->channels.items);
    free(contents->notes.items);
    free(contents->frames.items);
    free(contents->work_before.items);
    free(contents->data.items);
    map_free(&contents->node_at);
}

const void *journal_next_data(const struct journal_contents *contents, uint64_t key, size_t bytes,
                              uint32_t *cursor) {
    while (*cursor < contents->data.count) {
        const struct journal_record *record =
            (const void *)(contents->bytes + contents->data.items[(*cursor)++]);
        if (record->key == key && record->words * (size_t)8 >= sizeof *record + bytes)
            return record + 1;
    }

    return NULL;
}

static void read_view(struct profile *profile, struct channel_notes *notes,
                      struct packed_reader *reader) {
    static const char *const filter_names[FILTERS] = {
        "include_regions", "exclude_regions", "include_branches", "mpi.include", "mpi.exclude"};
    const char *name = packed_read_string(reader), *value = packed_read_string(reader);
    struct error ignored; /* The config was checked before it was noted. */

    for (int i = 0; i < FILTERS; i++) {
        notes->filters[i].any_case = i >= INCLUDE_MPI;
        if (strcmp(name, filter_names[i]) == 0 &&
            !filter_parse(&notes->filters[i], value, &ignored))
            return;
    }

    if (strcmp(name, "level") == 0)
        notes->level = strcasecmp(value, "phase") == 0 ? 4 : (uint32_t)strtoul(value, NULL, 10);
    if (strcmp(name, "in_tree") == 0)
        profile->failed |= !map_add(&notes->in_tree, hash_string(0, value), 0);
    if (strcmp(name, "in_table") == 0)
        profile->failed |= !map_add(&notes->in_table, hash_string(0, value), 0);

    if (strcmp(name, "time.period") == 0)
        notes->time_period = strtoull(value, NULL, 10);
    notes->profiles_mpi |= strcmp(name, "mpi") == 0;
    notes->main_thread_only |= strcmp(name, "main_thread_only") == 0 && strcmp(value, "true") == 0;
    profile->each_rank |= strcmp(name, "each_rank") == 0;
}

static void read_value(struct profile *profile, struct channel_notes *notes,
                       struct packed_reader *reader) {
    if (notes->metrics.count == DECLARED_METRIC_LIMIT) {
        struct error words;
        error_format(&words, "metrics past the limit of %d are left out", DECLARED_METRIC_LIMIT);
        profile_add_warning(profile, &(struct profile_warning){.text = words.text});
        return;
    }

    struct declared_metric *metric = ARRAY_ADD(notes->metrics);
    profile->failed |= !metric;
    if (!metric)
        return;

    metric->id = (uint32_t)packed_read_integer(reader, UINT32_MAX);
    metric->name = profile_string(profile, packed_read_string(reader));
    metric->unit = profile_string(profile, packed_read_string(reader));
    metric->keep = (uint32_t)packed_read_integer(reader, UINT32_MAX);
}

static void read_fact(struct profile *profile, struct packed_reader *reader, uint32_t rank) {
    const char *name = packed_read_string(reader);
    profile_set_rank_fact(profile, rank, name, packed_read_string(reader));
}

static uint32_t read_row(struct profile *profile, struct packed_reader *reader) {
    uint64_t names = packed_read_integer(reader, ROW_DEPTH_LIMIT);
    uint32_t node = names ? PROFILE_TABLES : PROFILE_NONE;

    for (uint64_t i = 0; i < names && !reader->damaged; i++)
        node = profile_node(profile, node, "", packed_read_string(reader));
    return node;
}

static void read_cell(struct profile *profile, struct packed_reader *reader, uint32_t row,
                      uint32_t rank) {
    const char *name = packed_read_string(reader), *unit = packed_read_string(reader);
    uint64_t value = packed_read_integer(reader, UINT64_MAX);
    if (reader->damaged)
        return;

    uint32_t metric = profile_metric(profile, name, unit);
    if (!profile_find_cell(profile, row, metric))
        profile_add_value(profile, row, metric, rank, value);
}

static void read_note(struct profile *profile, struct channel_notes *notes, char *rows,
                      uint32_t rank) {
    struct packed_reader reader = {.rows = rows};
    uint32_t row = PROFILE_NONE;

    for (const char *keyword; !reader.damaged && (keyword = packed_next_row(&reader));) {
        if (strcmp(keyword, "cell") == 0) /* The commonest. */
            read_cell(profile, &reader, row, rank);
        else if (strcmp(keyword, "output") == 0)
            profile->output = profile_string(profile, packed_read_string(&reader));
        else if (strcmp(keyword, "view") == 0)
            read_view(profile, notes, &reader);
        else if (strcmp(keyword, "value") == 0)
            read_value(profile, notes, &reader);
        else if (strcmp(keyword, "fact") == 0)
            read_fact(profile, &reader, rank);
        else if (strcmp(keyword, "row") == 0)
            row = read_row(profile, &reader);
        else if (strcmp(keyword, "problem") == 0)
            profile_add_warning(profile,
                                &(struct profile_warning){packed_read_string(&reader), rank, 1});
        else if (strcmp(keyword, "global") == 0 || strcmp(keyword, "column") == 0 ||
                 strcmp(keyword, "warning") == 0)
            packed_read_fact(profile, keyword, &reader);
    }
}

static struct profile *start_profile(const struct journal_header *header) {
    struct profile *profile = profile_new();
    if (!profile)
        return NULL;

    profile->size = header->size;
    profile->run_id = header->run_id;
    profile->started_ns = header->start_wall_ns;
    profile->ended_ns = journal_seen_wall_ns(header);
    return profile;
}

/* "" if the note is another channel's. */
static const char *rows_of(const struct journal_contents *contents, uint32_t note_number,
                           uint32_t channel) {
    const struct journal_note *note = journal_note_at(contents, note_number);
    return note->record.parent && note->record.parent != channel ? "" : note->rows;
}

/* Since rows are read in place. NULL if memory runs out. */
static char *copy_rows(struct text *copy, const char *rows) {
    text_truncate(copy, 0);
    text_add(copy, rows);
    return copy->failed ? NULL : copy->bytes;
}

/* Whether the note is one global or column that an earlier journal had. Adds it to `added` if it is
 * a new one. */
static bool is_known(const char *rows, const struct map *known_notes, note_keys *added) {
    if (!known_notes || !(has_prefix(rows, "column ") || has_prefix(rows, "global ")) ||
        strchr(rows, ';'))
        return false;

    uint64_t key = hash_string(0, rows);
    if (map_find(known_notes, key) != MAP_NONE)
        return true;

    uint64_t *slot = known_notes->count < KNOWN_NOTE_LIMIT ? ARRAY_ADD(*added) : NULL;
    if (slot)
        *slot = key;
    return false;
}

struct profile *journal_read_notes(const struct journal_contents *contents, uint32_t channel,
                                   struct channel_notes *notes, struct map *known_notes) {
    struct profile *profile = start_profile(&contents->header);
    struct text copy = {0};
    note_keys added = {0};
    *notes = (struct channel_notes){0};
    if (!profile)
        return NULL;

    for (uint32_t i = 0; i < contents->notes.count; i++) {
        const char *rows = rows_of(contents, i, channel);
        if (*rows && !is_known(rows, known_notes, &added))
            read_note(profile, notes, copy_rows(&copy, rows), contents->header.rank);
    }

    /* Only now, since a global may be set back to a value that it had before. */
    for (uint32_t i = 0; i < added.count; i++) {
        if (map_find(known_notes, added.items[i]) == MAP_NONE)
            profile->failed |= !map_add(known_notes, added.items[i], 0);
    }

    profile->failed |= copy.failed;
    text_free(&copy);
    free(added.items);
    return profile;
}

/* Reads the output and the globals, but only from the notes that hold `needed`. */
static void read_identity_rows(struct profile *profile, const struct journal_contents *contents,
                               uint32_t channel, const char *needed) {
    struct text copy = {0};
    for (uint32_t i = 0; i < contents->notes.count; i++) {
        const char *rows = rows_of(contents, i, channel);
        struct packed_reader reader = {.rows =
                                           strstr(rows, needed) ? copy_rows(&copy, rows) : NULL};

        for (const char *keyword; !reader.damaged && (keyword = packed_next_row(&reader));) {
            if (strcmp(keyword, "output") == 0)
                profile->output = profile_string(profile, packed_read_string(&reader));
            else if (strcmp(keyword, "global") == 0)
                packed_read_fact(profile, keyword, &reader);
        }
    }

    profile->failed |= copy.failed;
    text_free(&copy);
}

struct profile *journal_read_identity(const struct journal_contents *contents, uint32_t channel) {
    struct profile *profile = start_profile(&contents->header);
    if (!profile)
        return NULL;

    read_identity_rows(profile, contents, channel, "output ");
    bool name_has_globals = strchr(profile->output, '%');
    read_identity_rows(profile, contents, channel, name_has_globals ? "global " : NAME_TURN);
    return profile;
}

void channel_notes_free(struct channel_notes *notes) {
    map_free(&notes->in_tree);
    map_free(&notes->in_table);
    free(notes->metrics.items);
    for (int i = 0; i < FILTERS; i++)
        filter_free(&notes->filters[i]);
}
