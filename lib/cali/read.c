#include "cali/cali.h"

#include "base/file.h"
#include "cali/import.h"
#include "profile/merge.h"
#include "profile/packed.h"

#include <stdlib.h>
#include <string.h>

enum { ATTRIBUTE_METADATA_LIMIT = 16 };

struct reader {
    struct cali_parser parser;
    struct cali_import import;
    struct profile *profile;
    struct merger merger; /* Takes the cells, if it has a profile to merge into. */
    bool native, has_records, has_globals;
};

static void add_global(struct reader *reader, uint32_t attribute, const char *value) {
    const struct cali_node *nodes = reader->parser.nodes.items, *kind = &nodes[attribute];
    struct profile_global global = {
        .name = cali_attribute_name(kind), .value = value, .type = kind->type};
    if (attribute < CALI_FIRST_FREE_ID || kind->flags & CALI_FLAG_HIDDEN)
        return;

    uint32_t above = kind->parent;
    for (int steps = 0; above != PROFILE_NONE && steps < ATTRIBUTE_METADATA_LIMIT; steps++) {
        const char *key = nodes[nodes[above].attribute].data;
        if (strcmp(key, "adiak.type") == 0)
            global.adiak_type = nodes[above].data;
        else if (strcmp(key, "adiak.subcategory") == 0)
            global.adiak_subcategory = nodes[above].data;
        else if (strcmp(key, "adiak.category") == 0)
            global.adiak_category = (int)strtol(nodes[above].data, NULL, 10);

        above = nodes[above].parent;
    }

    if (!profile_find_global(reader->profile, global.name)) /* The innermost value wins. */
        profile_set_global(reader->profile, &global);
}

static void read_globals(struct reader *reader) {
    struct cali_parser *parser = &reader->parser;
    reader->has_globals = true;

    for (uint32_t i = 0; i < parser->references.count; i++) {
        for (uint32_t at = parser->references.items[i]; at != PROFILE_NONE;) {
            struct cali_node *node = &parser->nodes.items[at];
            if (node->attribute == CALI_NAME_ATTRIBUTE || node->meaning)
                break; /* An ancestor that another reference has already covered. */
            node->meaning = 1;
            add_global(reader, node->attribute, node->data);
            at = node->parent;
        }
    }

    for (uint32_t i = 0; i < parser->entries.count; i++)
        add_global(reader, parser->entries.items[i].attribute, parser->entries.items[i].value);
}

static char *own_data(const struct cali_parser *parser) {
    for (uint32_t i = parser->entries.count; i-- > 0;) { /* We write it last. */
        const struct cali_node *attribute =
            &parser->nodes.items[parser->entries.items[i].attribute];
        if (attribute->flags & CALI_FLAG_HIDDEN && strcmp(attribute->data, PACKED_ATTRIBUTE) == 0)
            return parser->entries.items[i].value;
    }

    return NULL;
}

static bool in_other_channel(const struct cali_parser *parser) {
    for (uint32_t i = 0; i < parser->references.count; i++) {
        uint32_t channel = parser->nodes.items[parser->references.items[i]].channel;
        if (channel != PROFILE_NONE &&
            strcmp(parser->nodes.items[channel].data, CALI_REGION_CHANNEL) != 0)
            return true;
    }

    return false;
}

static bool find_path(struct reader *reader, uint32_t *node, struct error *error) {
    struct cali_parser *parser = &reader->parser;
    *node = PROFILE_ROOT;

    for (uint32_t i = 0; i < parser->references.count; i++) {
        *node = cali_parser_path(parser, parser->references.items[i], reader->profile, *node);
        if (*node == PROFILE_NONE)
            return error_set(error, "out of memory");
        if (reader->profile->nodes.items[*node].depth > CALI_DEPTH_LIMIT)
            return error_set(error, "regions nest deeper than the limit of %d", CALI_DEPTH_LIMIT);
        if (reader->profile->nodes.count > CALI_NODE_LIMIT)
            return error_set(error, "more regions than the limit of %d", CALI_NODE_LIMIT);
    }

    return true;
}

static bool read_context(struct reader *reader, struct error *error) {
    char *data = reader->native || !reader->has_records ? own_data(&reader->parser) : NULL;
    uint32_t node;
    if (!reader->has_records && data && has_prefix(data, "run ")) {
        reader->native = true;
        unsigned long format = strtoul(data + 4, NULL, 10);
        if (format > PROFILE_FORMAT)
            return error_set(error, "format %lu needs a newer ranktap", format);
    }

    reader->has_records = true;
    if (in_other_channel(&reader->parser) || (reader->native && !data))
        return true;
    if (!find_path(reader, &node, error))
        return false;

    /* A tool such as cali-query may have reordered our records; Caliper's columns still hold. */
    if (!reader->native)
        return cali_import_record(&reader->import, &reader->parser, reader->profile, node, error);

    if (!packed_read(reader->profile, node, data, &reader->merger))
        return error_set(error, "ranktap's data in this record is damaged");
    if (reader->merger.into)
        merger_take_cells(&reader->merger, reader->profile, node);

    return true;
}

static bool translate_positions(struct reader *reader, struct error *error) {
    struct profile *profile = reader->profile;
    for (uint32_t i = 0; i < profile->positions.count; i++) {
        uint32_t *node = &profile->positions.items[i].node;
        uint32_t at = cali_parser_find(&reader->parser, *node);
        if (*node &&
            (at == PROFILE_NONE || reader->parser.nodes.items[at].profile_node == PROFILE_NONE))
            return error_set(error, "a rank stands in a region that the file lacks");
        if (*node)
            *node = reader->parser.nodes.items[at].profile_node;
    }

    return true;
}

static bool read_all(struct reader *reader, struct error *error) {
    struct cali_parser *parser = &reader->parser;
    while (cali_parser_next(parser, error)) {
        if (parser->is_globals)
            read_globals(reader);
        else if (!read_context(reader, error))
            return false;
    }

    if (parser->failed)
        return false;
    if (parser->nodes.count <= CALI_FIRST_FREE_ID && !reader->has_records)
        return error_set(error, "the file is empty");

    /* We write the globals last, ending with the format; Caliper writes them last too. */
    if (reader->native ? !profile_find_global(reader->profile, "ranktap.format")
                       : !reader->has_records || !reader->has_globals)
        return error_set(error, "the file is cut short");

    if (!(reader->native ? translate_positions(reader, error)
                         : cali_import_finish(&reader->import, reader->profile, error)))
        return false;

    profile_finish(reader->profile);
    return !reader->profile->failed || error_set(error, "out of memory");
}

static struct profile *read_text(const char *bytes, size_t length, struct profile *into,
                                 struct error *error) {
    struct reader reader = {.parser = {.rest = bytes, .end = bytes + length},
                            .profile = profile_new(),
                            .merger.into = into};
    if (into && reader.profile)
        reader.profile->compaction.enabled = into->compaction.enabled;

    if (!(reader.profile ? read_all(&reader, error) : error_set(error, "out of memory"))) {
        error_format(error, "line %zu: %s", reader.parser.line + !reader.parser.line, error->text);
        profile_free(reader.profile);
        reader.profile = NULL;
    }

    cali_parser_free(&reader.parser); /* First: it holds a copy of the longest line. */
    if (into && reader.profile)
        merger_finish(&reader.merger, reader.profile);
    merger_free(&reader.merger);
    cali_import_free(&reader.import);
    return reader.profile;
}

struct profile *cali_read(const char *bytes, size_t length, struct error *error) {
    return read_text(bytes, length, NULL, error);
}

bool cali_merge(struct profile *into, const char *bytes, size_t length, struct error *error) {
    struct profile *rest = read_text(bytes, length, into, error);
    bool merged = rest != NULL;
    profile_free(rest);
    return merged;
}

struct profile *cali_read_file_by(const char *path, cali_parser *parse, struct error *error) {
    struct text content = {0};
    struct profile *profile = NULL;
    if (file_read(path, CALI_FILE_LIMIT_BYTES, &content, error))
        profile = parse(text_string(&content), content.length, error);
    if (!profile)
        error_format(error, "%s: %s", path, error->text);

    text_free(&content);
    return profile;
}

struct profile *cali_read_file(const char *path, struct error *error) {
    return cali_read_file_by(path, cali_read, error);
}
