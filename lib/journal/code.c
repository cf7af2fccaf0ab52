#include "journal/code.h"

#include "base/clock.h"
#include "os/parallel.h"
#include "profile/packed.h"
#include "profile/stacks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct code_names code_names;

/* Takes over `name`. The key is a module's number, or the code of a script function's line 0. */
static void add_module(struct code_notes *notes, uint64_t key, struct text name) {
    char **slot = name.failed ? NULL : ARRAY_ADD(notes->modules);
    if (slot)
        *slot = name.bytes;
    else
        text_free(&name);

    notes->failed |= !slot || !map_add(&notes->module_index, key, notes->modules.count - 1);
}

/* For a file with no build id, only its date can tell that it is not the one that ran. */
static bool is_newer_than_run(const char *path, const struct journal_header *header) {
    struct stat status;
    if (header->pid == (uint32_t)getpid() || stat(path, &status) != 0)
        return false;

    uint64_t changed_ns =
        (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
    return changed_ns > header->start_wall_ns;
}

static void read_module(struct code_notes *notes, struct packed_reader *reader,
                        const struct journal_header *header) {
    uint64_t number = packed_read_integer(reader, UINT16_MAX);
    const char *build_id = packed_read_string(reader);
    const char *path = packed_read_string(reader);
    if (!*build_id && is_newer_than_run(path, header))
        build_id = "none-matches";

    struct text name = {0};
    text_add(&name, build_id);
    text_add_char(&name, ' ');
    text_add(&name, path);
    add_module(notes, number, name);
}

void code_add_script_module(struct text *text, const char *function, const char *file,
                            const char *language) {
    const char *fields[] = {function, file, language};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        text_add_char(text, '\t');
        text_add_printable(text, fields[i]);
    }
}

static void read_script(struct code_notes *notes, struct packed_reader *reader) {
    uint64_t number = packed_read_integer(reader, UINT16_MAX);
    const char *function = packed_read_string(reader);
    const char *file = packed_read_string(reader);
    struct text name = {0};

    code_add_script_module(&name, *function ? function : "(unknown)", file,
                           packed_read_string(reader));
    add_module(notes, JOURNAL_SCRIPT_CODE(number, 0), name);
}

static void read_site(struct code_notes *notes, struct packed_reader *reader) {
    uint64_t key = packed_read_integer(reader, UINT64_MAX);
    struct code_site site = {notes->site_codes.count, (uint32_t)packed_read_integer(reader, 64)};
    for (uint32_t i = 0; i < site.depth; i++) {
        uint64_t *code = ARRAY_ADD(notes->site_codes);
        notes->failed |= !code;
        if (code)
            *code = packed_read_integer(reader, UINT64_MAX);
    }

    struct code_site *slot = notes->failed ? NULL : ARRAY_ADD(notes->sites);
    if (slot)
        *slot = site;
    notes->failed |= !slot || !map_add(&notes->site_index, key, notes->sites.count - 1);
}

static void read_options(struct code_notes *notes, struct packed_reader *reader) {
    bool *flags[] = {&notes->callpath, &notes->by_function, &notes->by_module, &notes->by_line,
                     &notes->in_tree};
    notes->period_ns = packed_read_integer(reader, UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = strcmp(packed_read_string(reader), "true") == 0;
}

void code_notes_read(struct code_notes *notes, const struct journal_contents *contents,
                     uint32_t channel) {
    struct text rows = {0};
    *notes = (struct code_notes){0};

    for (uint32_t i = 0; i < contents->notes.count; i++) {
        const struct journal_note *note = journal_note_at(contents, i);
        text_truncate(&rows, 0);
        text_add(&rows, !note->record.parent || note->record.parent == channel ? note->rows : "");

        struct packed_reader reader = {.rows = rows.bytes};
        const char *keyword = rows.length ? packed_next_row(&reader) : NULL;
        if (!keyword)
            continue;

        if (strcmp(keyword, "module") == 0)
            read_module(notes, &reader, &contents->header);
        else if (strcmp(keyword, "script") == 0)
            read_script(notes, &reader);
        else if (strcmp(keyword, "site") == 0)
            read_site(notes, &reader);
        else if (strcmp(keyword, "sampling") == 0)
            read_options(notes, &reader);
        else if (strcmp(keyword, "callsites") == 0)
            notes->site_depth = (uint32_t)packed_read_integer(&reader, UINT32_MAX);
    }

    notes->failed |= rows.failed;
    text_free(&rows);
}

void code_notes_free(struct code_notes *notes) {
    for (uint32_t i = 0; i < notes->modules.count; i++)
        free(notes->modules.items[i]);

    free(notes->modules.items);
    free(notes->sites.items);
    free(notes->site_codes.items);
    map_free(&notes->module_index);
    map_free(&notes->site_index);
}

const char *code_module(const struct code_notes *notes, uint64_t code) {
    uint32_t found = map_find(&notes->module_index, JOURNAL_CODE_MODULE(code));
    if (found == MAP_NONE && JOURNAL_CODE_MODULE(code) == JOURNAL_SCRIPT_MODULE)
        found = map_find(&notes->module_index, code - JOURNAL_SCRIPT_LINE(code));
    return found < notes->modules.count ? notes->modules.items[found] : NULL;
}

static bool is_script(const char *module) { return module && *module == '\t'; }

const char *code_file_path(const char *module) {
    if (is_script(module))
        return strrchr(module, '\t') + 1;
    return module ? strchr(module, ' ') + 1 : "";
}

const char *code_file_name(const char *module) { return basename(code_file_path(module)); }

/* The kernel's own code, the vDSO, has a name but no file. */
static bool is_file(const char *module) {
    return module && !is_script(module) && strchr(module, '/');
}

uint32_t code_list_row(struct profile *list, const char *module, uint64_t code) {
    char offset[24];
    snprintf(offset, sizeof offset, "%" PRIx64, JOURNAL_CODE_OFFSET(code));
    return is_file(module) ? profile_node(list, profile_table(list, module), "", offset)
                           : PROFILE_NONE;
}

static bool name_row(struct profile *list, uint32_t row, const char *module, struct error *error) {
    const char *path = strchr(module, ' ');
    struct text id = {0}, frames = {0};
    if (list->nodes.items[row].first_child != PROFILE_NONE || !path || !code_names.describe)
        return true;

    text_add_bytes(&id, module, (size_t)(path - module));
    bool named =
        code_names.describe(path + 1, text_string(&id),
                            strtoull(list->nodes.items[row].name, NULL, 16), &frames, error);
    if (named)
        profile_node(list, row, "", text_string(&frames));

    text_free(&id);
    text_free(&frames);
    return named;
}

void code_name_all(struct profile *list) {
    struct error ignored; /* The rank that ran the code tries for itself, and warns. */
    for (uint32_t row = 0, count = list->nodes.count; row < count; row++) {
        const struct profile_node *node = &list->nodes.items[row];
        if (node->depth == 2)
            name_row(list, row, list->nodes.items[node->parent].name, &ignored);
    }
}

#define NO_FRAMES "\t\n"

static const char *known_frames(const char *module, uint64_t code) {
    struct error error;
    parallel_lock();
    if (!code_names.known && code_names.describe)
        code_names.known = profile_new();

    struct profile *list = code_names.known;
    uint32_t row = list ? code_list_row(list, module, code) : PROFILE_NONE;
    if (row != PROFILE_NONE && !name_row(list, row, module, &error))
        profile_add_warning(list, &(struct profile_warning){.text = error.text});

    uint32_t named = row == PROFILE_NONE ? row : list->nodes.items[row].first_child;
    const char *frames = named == PROFILE_NONE ? NO_FRAMES : list->nodes.items[named].name;
    parallel_unlock();
    return frames;
}

void code_add_warnings(struct profile *profile) {
    parallel_lock();
    for (uint32_t i = 0; code_names.known && i < code_names.known->warnings.count; i++)
        profile_add_warning(profile, &code_names.known->warnings.items[i]);
    parallel_unlock();
}

bool code_lacks_file(const char *module, uint64_t code) {
    return is_file(module) && code_names.describe && code_names.can_describe() &&
           strcmp(known_frames(module, code), NO_FRAMES) == 0;
}

bool code_follows_atomic(const char *module, uint64_t code) {
    return is_file(module) && has_prefix(known_frames(module, code), CODE_AFTER_ATOMIC);
}

void code_add_offset(struct text *text, const char *module, uint64_t code) {
    text_add_printable(text, code_file_name(module));
    text_printf(text, "+0x%" PRIx64, JOURNAL_CODE_OFFSET(code));
}

static const char *name_without_module(uint64_t code) {
    switch (code) {
    case JOURNAL_CODE_LOST:
        return "(lost)";
    case JOURNAL_CODE_UNSAMPLED:
        return "(unsampled)";
    case JOURNAL_CODE_RANKTAP:
        return "(ranktap)";
    case JOURNAL_CODE_IDLE:
        return "(idle)";
    case JOURNAL_CODE_WORKER:
        return "(worker)";
    case JOURNAL_CODE_DEEPER:
        return "(deeper)";
    case JOURNAL_CODE_OTHERS:
        return PROFILE_OTHERS;
    default:
        return ROW_UNKNOWN;
    }
}

static void add_script_frame(struct text *frames, const char *module, uint64_t code) {
    const char *function = module + 1;
    size_t length = strcspn(function, "\t");
    text_add_bytes(frames, function, length);
    text_add_char(frames, '\t');

    const char *file = function + length + (function[length] != '\0');
    length = strcspn(file, "\t");
    if (length)
        text_printf(frames, "%.*s:%" PRIu32, (int)length, file, JOURNAL_SCRIPT_LINE(code));
    text_add_char(frames, '\n');
}

void code_add_frames(struct text *frames, const char *module, uint64_t code) {
    if (is_script(module)) {
        add_script_frame(frames, module, code);
        return;
    }

    if (!is_file(module)) {
        text_add_printable(frames, module ? code_file_name(module) : name_without_module(code));
        text_add(frames, "\t\n");
        return;
    }

    for (const char *at = skip_prefix(known_frames(module, code), CODE_AFTER_ATOMIC); *at;) {
        const char *frame = at;
        size_t length = strcspn(frame, "\n");
        at += length + (at[length] != '\0');

        /* What our header's macros inline belongs to the line that has the macro. */
        if (*at && has_prefix(frame, "ranktap_"))
            continue;

        if (*frame == '\t')
            code_add_offset(frames, module, code);
        text_add_bytes(frames, frame, length);
        text_add_char(frames, '\n');
    }
}
