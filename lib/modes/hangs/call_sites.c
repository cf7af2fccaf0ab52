#include "modes/hangs/call_sites.h"

#include "table/function_name.h"

#include <stdlib.h>

enum { WIDEST_FUNCTION = 48 };

static const char *keep(struct call_sites *sites, const char *string) {
    const char *copy = string ? arena_copy(&sites->strings, string) : NULL;
    sites->failed |= string && !copy;
    return string && !copy ? "" : copy;
}

static uint32_t add(struct call_sites *sites, uint64_t key, struct call_site given) {
    uint32_t number = map_find(&sites->index, key);
    if (number != MAP_NONE)
        return number;

    struct call_site *site = ARRAY_ADD(sites->all);
    sites->failed |= !site || !map_add(&sites->index, key, sites->all.count - 1);
    if (!site)
        return CALL_SITE_NONE;

    *site = (struct call_site){keep(sites, given.call), keep(sites, given.module), given.code,
                               keep(sites, given.function), keep(sites, given.location)};
    return sites->all.count - 1;
}

uint32_t call_sites_add_named(struct call_sites *sites, const char *call, const char *function,
                              const char *location) {
    uint64_t key = hash_string(hash_string(hash_string(1, call), function), location);
    return add(sites, key,
               (struct call_site){.call = call, .function = function, .location = location});
}

const struct journal_node *site_reader_node(const struct site_reader *reader, uint32_t offset) {
    if (reader->own_journal)
        return offset ? (const void *)(reader->own_journal + offset) : NULL;

    uint32_t entry = map_find(&reader->contents->node_at, offset);
    return entry == MAP_NONE ? NULL : reader->contents->nodes.items[entry].node;
}

static uint32_t read_site(struct site_reader *reader, const struct journal_node *node) {
    const struct code_notes *notes = &reader->notes;
    if (!reader->has_notes)
        code_notes_read(&reader->notes, reader->contents, reader->channel);
    reader->has_notes = true;

    uint32_t noted = map_find(&notes->site_index, node->record.key);
    if (noted == MAP_NONE || !notes->sites.items[noted].depth)
        return call_sites_add_named(reader->sites, node->name, "", "");

    /* Each rank numbers its modules and its scripts' functions for itself. */
    uint64_t code = notes->site_codes.items[notes->sites.items[noted].first];
    const char *module = code_module(notes, code);
    bool is_script = JOURNAL_CODE_MODULE(code) == JOURNAL_SCRIPT_MODULE;
    uint64_t place = is_script ? JOURNAL_SCRIPT_LINE(code) : JOURNAL_CODE_OFFSET(code);

    uint64_t key = hash_string(hash_string(place, node->name), module ? module : "");
    return add(reader->sites, key,
               (struct call_site){.call = node->name, .module = module, .code = code});
}

uint32_t site_reader_find(struct site_reader *reader, uint32_t offset) {
    uint32_t number = map_find(&reader->known, offset);
    const struct journal_node *node = number == MAP_NONE ? site_reader_node(reader, offset) : NULL;
    if (!node)
        return number;

    number = read_site(reader, node);
    if (number != CALL_SITE_NONE)
        reader->sites->failed |= !map_add(&reader->known, offset, number);
    return number;
}

void site_reader_free(struct site_reader *reader) {
    code_notes_free(&reader->notes);
    map_free(&reader->known);
}

/* The first of the frames is the innermost, which holds the call. */
static void find_name(struct call_sites *sites, struct call_site *site) {
    struct text frames = {0};
    code_add_frames(&frames, site->module, site->code);
    sites->failed |= frames.failed;

    char *rest = frames.bytes, *line = strsep(&rest, "\n");
    const char *function = strsep(&line, "\t");
    site->function = keep(sites, function ? function : "");
    site->location = keep(sites, line ? line : "");
    text_free(&frames);
}

const struct call_site *call_sites_name(struct call_sites *sites, uint32_t number) {
    static const struct call_site unknown = {.call = "an MPI call", .function = "", .location = ""};
    if (number == CALL_SITE_NONE)
        return &unknown;

    struct call_site *site = &sites->all.items[number];
    if (!site->function)
        find_name(sites, site);
    return site;
}

void call_sites_add_place(struct text *text, struct call_sites *sites, uint32_t number) {
    const struct call_site *site = call_sites_name(sites, number);
    if (*site->function) {
        text_add(text, " in ");
        function_name_add(text, site->function, WIDEST_FUNCTION);
    }

    if (*site->location) {
        text_add(text, " (");
        text_add_printable(text, basename(site->location));
        text_add_char(text, ')');
    }
}

void call_sites_add_text(struct text *text, struct call_sites *sites, uint32_t number) {
    text_add_printable(text, call_sites_name(sites, number)->call);
    call_sites_add_place(text, sites, number);
}

void call_sites_set_code(struct verdict *verdict, struct call_sites *sites, uint32_t number) {
    const struct call_site *site = call_sites_name(sites, number);
    text_add_printable(&verdict->function, site->function);
    if (*site->location || !site->module)
        text_add_printable(&verdict->location, site->location);
    else
        text_add_printable(&verdict->location, code_file_name(site->module));
}

void call_sites_free(struct call_sites *sites) {
    free(sites->all.items);
    map_free(&sites->index);
    arena_free(&sites->strings);
    *sites = (struct call_sites){0};
}
