#include "profile/cali_syntax.h"

#include "profile/cali.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The values of one key on the current line. */
struct field {
    char **values;
    uint32_t count;
};

static bool out_of_memory(struct error *error) { return error_set(error, "out of memory"); }

static bool add_word(struct cali_parser *parser, char *word) {
    char **slot = ARRAY_ADD(parser->words);
    if (slot)
        *slot = word;
    return slot != NULL;
}

/* Undoes the escapes in place and lists the words, with a NULL after each field. */
static bool split_line(struct cali_parser *parser, struct error *error) {
    char *from = parser->buffer.bytes, *to = from, *word = from;
    parser->words.count = 0;
    for (;;) {
        size_t plain = strcspn(from, "\\,=");
        if (to != from)
            memmove(to, from, plain);
        to += plain;
        from += plain;
        char stop = *from++;
        if (stop == '\\') {
            if (!*from)
                return error_set(error, "the line ends in a backslash");
            *to++ = (char)(*from == 'n' ? '\n' : *from);
            from++;
            continue;
        }
        *to++ = '\0';
        if (!add_word(parser, word) || (stop != '=' && !add_word(parser, NULL)))
            return out_of_memory(error);
        if (!stop)
            return true;
        word = to = from;
    }
}

static struct field find_field(const struct cali_parser *parser, const char *key) {
    char **words = parser->words.items;
    for (uint32_t start = 0, end = 0; start < parser->words.count; start = ++end) {
        while (words[end])
            end++;
        if (end > start && strcmp(words[start], key) == 0)
            return (struct field){words + start + 1, end - start - 1};
    }
    return (struct field){0};
}

static bool read_id(const char *word, uint64_t *id, struct error *error) {
    char *end;
    errno = 0;
    *id = strtoull(word, &end, 10);
    return (isdigit((unsigned char)*word) && !errno && !end[strspn(end, " \t")]) ||
           error_set(error, "'%.40s' is not a node id", word);
}

static bool find_node(const struct cali_parser *parser, const char *word, uint32_t *node,
                      struct error *error) {
    uint64_t id;
    if (!read_id(word, &id, error))
        return false;
    *node = map_find(&parser->node_by_id, id);
    return *node != MAP_NONE || error_set(error, "node %.40s is used before it is defined", word);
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
    return slot && map_add(&parser->node_by_id, id, parser->nodes.count - 1);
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

static bool read_node(struct cali_parser *parser, struct error *error) {
    struct field id_field = find_field(parser, "id"), attribute_field = find_field(parser, "attr"),
                 data = find_field(parser, "data"), parent_field = find_field(parser, "parent");
    uint64_t id;
    uint32_t attribute, parent = PROFILE_NONE, self = parser->nodes.count;
    if (id_field.count != 1 || attribute_field.count != 1)
        return error_set(error, "a node needs one id and one attr");
    if (!read_id(id_field.values[0], &id, error))
        return false;
    if (id < CALI_FIRST_FREE_ID - 1) /* Early versions of Caliper wrote these out. */
        return true;
    if (id >= CALI_FIRST_FREE_ID && map_find(&parser->node_by_id, id) != MAP_NONE)
        return error_set(error, "node %.40s is defined twice", id_field.values[0]);
    if (!find_attribute(parser, attribute_field.values[0], &attribute, error) ||
        (parent_field.count && !find_node(parser, parent_field.values[0], &parent, error)))
        return false;
    if (self >= CALI_NODE_LIMIT)
        return error_set(error, "more nodes than the limit of %d", CALI_NODE_LIMIT);

    struct cali_node node = parent == PROFILE_NONE ? unlinked : parser->nodes.items[parent];
    const struct cali_node *kind = &parser->nodes.items[attribute];
    node.data = arena_copy(&parser->strings, data.count ? data.values[0] : "");
    node.attribute = attribute;
    node.parent = parent;
    node.profile_node = PROFILE_NONE;
    node.meaning = 0;
    if (attribute == CALI_FLAGS_ATTRIBUTE && data.count)
        node.flags = (uint32_t)strtoul(data.values[0], NULL, 10);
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

static bool read_record(struct cali_parser *parser, struct error *error) {
    struct field references = find_field(parser, "ref"), attributes = find_field(parser, "attr"),
                 data = find_field(parser, "data");
    parser->references.count = parser->entries.count = 0;
    if (attributes.count != data.count)
        return error_set(error, "%u attributes but %u values", attributes.count, data.count);
    for (uint32_t i = 0; i < references.count; i++) {
        uint32_t *node = ARRAY_ADD(parser->references);
        if (!node)
            return out_of_memory(error);
        if (!find_node(parser, references.values[i], node, error))
            return false;
    }
    for (uint32_t i = 0; i < attributes.count; i++) {
        struct cali_entry *entry = ARRAY_ADD(parser->entries);
        if (!entry)
            return out_of_memory(error);
        entry->value = data.values[i];
        if (!find_attribute(parser, attributes.values[i], &entry->attribute, error))
            return false;
    }
    return true;
}

/* Leaves the buffer empty for a blank line. */
static bool take_line(struct cali_parser *parser, struct error *error) {
    const char *start = parser->rest, *end = memchr(start, '\n', (size_t)(parser->end - start));
    parser->rest = end ? end + 1 : parser->end;
    parser->line++;
    if (!end)
        end = parser->end;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1])) /* As caliper-reader does. */
        end--;
    size_t length = (size_t)(end - start);
    if (length && (length < 6 || memcmp(start, "__rec=", 6) != 0 || memchr(start, '\0', length)))
        return error_set(error, parser->nodes.count > CALI_FIRST_FREE_ID
                                    ? "this is not a .cali record"
                                    : "this is not a .cali file, which begins with __rec=");
    if (memchr(start, '\r', length))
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
    if (!split_line(parser, error))
        return false;
    const char *kind = parser->words.items[1];
    parser->is_globals = strcmp(kind, "globals") == 0;
    *is_record = parser->is_globals || strcmp(kind, "ctx") == 0;
    if (*is_record)
        return read_record(parser, error);
    return strcmp(kind, "node") == 0 ? read_node(parser, error)
                                     : error_set(error, "unknown kind of record '%.40s'", kind);
}

bool cali_parser_next(struct cali_parser *parser, struct error *error) {
    bool is_record = false;
    if (!parser->nodes.count && !add_implicit_nodes(parser))
        parser->failed = !out_of_memory(error);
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
    free(parser->words.items);
    free(parser->stack.items);
    map_free(&parser->node_by_id);
    arena_free(&parser->strings);
    text_free(&parser->buffer);
}
