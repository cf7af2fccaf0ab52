#include "profile/cali_syntax.h"

#include "base/digits.h"
#include "profile/cali.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

/* The values of one key that are not taken yet. `rest` is NULL once there are none. */
struct field {
    char *rest, *end;
    bool has_escapes;
};

struct line {
    struct field kind, id, attributes, data, parent, references;
};

static bool out_of_memory(struct error *error) { return error_set(error, "out of memory"); }

static bool is_escaped(const char *start, const char *at) {
    const char *first = at;
    while (first > start && first[-1] == '\\')
        first--;
    return (at - first) % 2;
}

/* Ends the text at the next `mark` that is not escaped, and returns what came before. */
static inline struct field cut(struct field *text, char mark) {
    struct field piece = *text;
    char *found = memchr(piece.rest, mark, (size_t)(piece.end - piece.rest));
    while (piece.has_escapes && found && is_escaped(piece.rest, found))
        found = memchr(found + 1, mark, (size_t)(piece.end - found - 1));
    text->rest = found ? found + 1 : NULL;
    piece.end = found ? found : piece.end;
    *piece.end = '\0';
    return piece;
}

static void undo_escapes(char *word) {
    char *to = strchr(word, '\\');
    for (const char *from = to; from && (*to = *from); to++, from++) {
        if (*from == '\\' && *++from)
            *to = (char)(*from == 'n' ? '\n' : *from);
    }
}

static inline char *take_value(struct field *field) {
    char *word = cut(field, '=').rest;
    if (field->has_escapes)
        undo_escapes(word);
    return word;
}

static bool take_key(struct field *field, const char *key, size_t length) {
    if ((size_t)(field->end - field->rest) < length || memcmp(field->rest, key, length) != 0)
        return false;
    field->rest += length;
    return true;
}

static struct field *place_of(struct line *line, struct field *field) {
#define TAKE_KEY(key) take_key(field, key "=", sizeof(key))
    return TAKE_KEY("__rec")    ? &line->kind
           : TAKE_KEY("attr")   ? &line->attributes
           : TAKE_KEY("data")   ? &line->data
           : TAKE_KEY("ref")    ? &line->references
           : TAKE_KEY("id")     ? &line->id
           : TAKE_KEY("parent") ? &line->parent
                                : NULL;
}

static bool split_line(struct text *buffer, struct line *line, struct error *error) {
    struct field rest = {buffer->bytes, buffer->bytes + buffer->length,
                         memchr(buffer->bytes, '\\', buffer->length) != NULL};
    line->kind.rest = line->id.rest = line->attributes.rest = NULL;
    line->data.rest = line->parent.rest = line->references.rest = NULL;
    if (is_escaped(rest.rest, rest.end))
        return error_set(error, "the line ends in a backslash");
    while (rest.rest) {
        struct field field = cut(&rest, ','), *place = place_of(line, &field);
        if (place && !place->rest)
            *place = field;
    }
    return true;
}

static bool is_space(char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static inline bool read_id(const char *word, uint64_t *id, struct error *error) {
    size_t length = digits_read(word, id);
    return (length && (!word[length] || !word[length + strspn(word + length, " \t")])) ||
           error_set(error, "'%.40s' is not a node id", word);
}

uint32_t cali_parser_find(const struct cali_parser *parser, uint64_t id) {
    return id < CALI_LOW_IDS ? parser->node_by_low_id[id] - 1 : map_find(&parser->node_by_id, id);
}

static inline bool find_node(const struct cali_parser *parser, const char *word, uint32_t *node,
                             struct error *error) {
    uint64_t id;
    if (!read_id(word, &id, error))
        return false;
    *node = cali_parser_find(parser, id);
    return *node != PROFILE_NONE ||
           error_set(error, "node %.40s is used before it is defined", word);
}

static bool find_attribute(const struct cali_parser *parser, const char *word, uint32_t *node,
                           struct error *error) {
    return find_node(parser, word, node, error) &&
           (parser->nodes.items[*node].attribute == CALI_NAME_ATTRIBUTE ||
            error_set(error, "node %.40s is not an attribute", word));
}

static const struct cali_node unlinked = {.parent = PROFILE_NONE,
                                          .path = PROFILE_NONE,
                                          .channel = PROFILE_NONE,
                                          .rank = PROFILE_NONE,
                                          .profile_node = PROFILE_NONE};

static bool store_node(struct cali_parser *parser, uint64_t id, const struct cali_node *node) {
    struct cali_node *slot = node->data ? ARRAY_ADD(parser->nodes) : NULL;
    if (slot)
        *slot = *node;
    if (slot && id < CALI_LOW_IDS && !parser->node_by_low_id[id])
        parser->node_by_low_id[id] = parser->nodes.count;
    return slot && (id < CALI_LOW_IDS || map_add(&parser->node_by_id, id, parser->nodes.count - 1));
}

static bool add_implicit_nodes(struct cali_parser *parser) {
    static const enum profile_type types[CALI_FIRST_FREE_ID] = {
        [CALI_TYPE_NODE_INT] = PROFILE_INT,
        [CALI_TYPE_NODE_UINT] = PROFILE_UINT,
        [CALI_TYPE_NODE_DOUBLE] = PROFILE_DOUBLE,
        [CALI_TYPE_NODE_BOOL] = PROFILE_BOOL};
    for (uint32_t id = 0; id < CALI_FIRST_FREE_ID; id++) {
        struct cali_node node = unlinked;
        bool is_attribute = id >= CALI_NAME_ATTRIBUTE && id <= CALI_FLAGS_ATTRIBUTE;
        node.attribute = is_attribute ? CALI_NAME_ATTRIBUTE : CALI_TYPE_ATTRIBUTE;
        node.type = types[id];
        node.data = "";
        if (!store_node(parser, id, &node))
            return false;
    }
    return true;
}

static const char *only_value(struct field *field) {
    const char *word = field->rest ? take_value(field) : NULL;
    return field->rest ? NULL : word;
}

static bool read_node(struct cali_parser *parser, struct line *line, struct error *error) {
    const char *id_word = only_value(&line->id), *attribute_word = only_value(&line->attributes);
    uint64_t id;
    uint32_t attribute, parent = PROFILE_NONE, self = parser->nodes.count;
    if (!id_word || !attribute_word)
        return error_set(error, "a node needs one id and one attr");
    if (!read_id(id_word, &id, error))
        return false;
    if (id < CALI_FIRST_FREE_ID - 1) /* Early versions of Caliper wrote these out. */
        return true;
    if (id >= CALI_FIRST_FREE_ID && cali_parser_find(parser, id) != PROFILE_NONE)
        return error_set(error, "node %.40s is defined twice", id_word);
    if (!find_attribute(parser, attribute_word, &attribute, error) ||
        (line->parent.rest && !find_node(parser, take_value(&line->parent), &parent, error)))
        return false;
    if (self >= CALI_NODE_LIMIT)
        return error_set(error, "more nodes than the limit of %d", CALI_NODE_LIMIT);

    struct cali_node node = parent == PROFILE_NONE ? unlinked : parser->nodes.items[parent];
    const struct cali_node *kind = &parser->nodes.items[attribute];
    const char *data = line->data.rest ? take_value(&line->data) : "";
    node.data = arena_copy(&parser->strings, data);
    node.attribute = attribute;
    node.parent = parent;
    node.profile_node = PROFILE_NONE;
    node.meaning = 0;
    if (attribute == CALI_FLAGS_ATTRIBUTE)
        node.flags = (uint32_t)strtoul(data, NULL, 10);
    else if (kind->flags & CALI_FLAG_NESTED)
        node.path = self;
    else if (strcmp(kind->data, CALI_CHANNEL_ATTRIBUTE) == 0)
        node.channel = self;
    else if (strcmp(kind->data, CALI_RANK_ATTRIBUTE) == 0)
        node.rank = self;
    else if (strcmp(kind->data, CALI_GIVEN_NAME_ATTRIBUTE) == 0)
        node.given_name = node.data;
    return store_node(parser, id, &node) || out_of_memory(error);
}

/* Most records have the attributes of the one before, whose entries then stay. */
static bool read_attributes(struct cali_parser *parser, struct field list, struct error *error) {
    struct text *previous = &parser->attribute_list;
    if (list.rest && previous->length && strcmp(list.rest, previous->bytes) == 0)
        return true;
    text_truncate(previous, 0);
    text_add(previous, list.rest ? list.rest : "");
    for (parser->entries.count = 0; list.rest;) {
        struct cali_entry *entry = ARRAY_ADD(parser->entries);
        if (!entry)
            return out_of_memory(error);
        if (!find_attribute(parser, take_value(&list), &entry->attribute, error))
            return false;
    }
    return true;
}

/* The top bit of each of the next 8 bytes that is '=', the first byte lowest. */
static uint64_t find_equals_signs(const char *bytes) {
    const uint64_t ones = UINT64_MAX / 0xff, low_bits = 0x7f * ones;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    word = le64toh(word) ^ '=' * ones;
    return ~(((word & low_bits) + low_bits) | word | low_bits);
}

/* Returns how many there are. They are many and short, so memchr for each would be slow. */
static uint32_t split_values(struct field data, struct cali_entry *entries, uint32_t room) {
    uint32_t count = 0;
    for (char *at = data.rest; at && !data.has_escapes && data.end - at >= 8; at += 8) {
        for (uint64_t signs = find_equals_signs(at); signs && count < room; signs &= signs - 1) {
            entries[count++].value = data.rest;
            data.rest = at + __builtin_ctzll(signs) / 8;
            *data.rest++ = '\0';
        }
    }
    for (; data.rest; count++) {
        char *value = take_value(&data);
        if (count < room)
            entries[count].value = value;
    }
    return count;
}

static bool read_record(struct cali_parser *parser, struct line *line, struct error *error) {
    for (parser->references.count = 0; line->references.rest;) {
        uint32_t *node = ARRAY_ADD(parser->references);
        if (!node)
            return out_of_memory(error);
        if (!find_node(parser, take_value(&line->references), node, error))
            return false;
    }
    if (!read_attributes(parser, line->attributes, error))
        return false;
    uint32_t values = split_values(line->data, parser->entries.items, parser->entries.count);
    return values == parser->entries.count ||
           error_set(error, "%u attributes but %u values", parser->entries.count, values);
}

/* Leaves the buffer empty for a blank line. */
static bool take_line(struct cali_parser *parser, struct error *error) {
    const char *start = parser->rest, *end = memchr(start, '\n', (size_t)(parser->end - start));
    parser->rest = end ? end + 1 : parser->end;
    parser->line++;
    if (!end)
        end = parser->end;
    while (start < end && is_space(*start))
        start++;
    while (start < end && is_space(end[-1])) /* As caliper-reader does. */
        end--;
    size_t length = (size_t)(end - start);
    if (length && (length < 6 || memcmp(start, "__rec=", 6) != 0 ||
                   (parser->has_nul && memchr(start, '\0', length))))
        return error_set(error, parser->nodes.count > CALI_FIRST_FREE_ID
                                    ? "this is not a .cali record"
                                    : "this is not a .cali file, which begins with __rec=");
    if (parser->has_return && memchr(start, '\r', length))
        return error_set(error, "a carriage return stands where a line feed should");
    text_truncate(&parser->buffer, 0);
    text_add_bytes(&parser->buffer, start, length);
    return !parser->buffer.failed || out_of_memory(error);
}

static bool read_line(struct cali_parser *parser, bool *is_record, struct error *error) {
    if (!take_line(parser, error))
        return false;
    if (!parser->buffer.length)
        return true;
    struct line line;
    if (!split_line(&parser->buffer, &line, error))
        return false;
    const char *kind = line.kind.rest ? take_value(&line.kind) : "";
    if (*kind == 'n' && strcmp(kind, "node") == 0)
        return read_node(parser, &line, error);
    parser->is_globals = *kind == 'g' && strcmp(kind, "globals") == 0;
    *is_record = parser->is_globals || strcmp(kind, "ctx") == 0;
    return *is_record ? read_record(parser, &line, error)
                      : error_set(error, "unknown kind of record '%.40s'", kind);
}

bool cali_parser_next(struct cali_parser *parser, struct error *error) {
    bool is_record = false;
    if (!parser->nodes.count) {
        parser->has_nul = memchr(parser->rest, '\0', (size_t)(parser->end - parser->rest));
        parser->has_return = memchr(parser->rest, '\r', (size_t)(parser->end - parser->rest));
        parser->failed = !(add_implicit_nodes(parser) || out_of_memory(error));
    }
    while (!parser->failed && !is_record && parser->rest < parser->end)
        parser->failed = !read_line(parser, &is_record, error);
    return is_record && !parser->failed;
}

uint32_t cali_parser_path(struct cali_parser *parser, uint32_t node, struct profile *profile,
                          uint32_t base) {
    struct cali_node *nodes = parser->nodes.items;
    bool from_root = base == PROFILE_ROOT;
    parser->stack.count = 0;
    for (node = nodes[node].path; node != PROFILE_NONE;) {
        if (from_root && nodes[node].profile_node != PROFILE_NONE) {
            base = nodes[node].profile_node;
            break;
        }
        uint32_t *slot = ARRAY_ADD(parser->stack);
        if (!slot)
            return PROFILE_NONE;
        *slot = node;
        node = nodes[node].parent == PROFILE_NONE ? PROFILE_NONE : nodes[nodes[node].parent].path;
    }
    while (parser->stack.count) {
        struct cali_node *step = &nodes[parser->stack.items[--parser->stack.count]];
        base =
            profile_node(profile, base, cali_attribute_name(&nodes[step->attribute]), step->data);
        if (from_root)
            step->profile_node = base;
    }
    return base;
}

void cali_parser_free(struct cali_parser *parser) {
    free(parser->nodes.items);
    free(parser->references.items);
    free(parser->entries.items);
    free(parser->stack.items);
    map_free(&parser->node_by_id);
    arena_free(&parser->strings);
    text_free(&parser->buffer);
    text_free(&parser->attribute_list);
}
