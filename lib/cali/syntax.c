#include "cali/syntax.h"

#include "base/byte_order_mark.h"
#include "base/digits.h"
#include "cali/cali.h"
#include "cali/marks.h"

#include <stdlib.h>
#include <string.h>

/* A stretch of the text, or what is not yet taken of one. `rest` is NULL once there is none.
 * The text is only read: searching bytes that were just written would stall the processor. */
struct field {
    const char *rest, *end;
};

struct line {
    struct field kind, id, attributes, data, parent, references;
};

static bool out_of_memory(struct error *error) { return error_set(error, "out of memory"); }

static size_t length_of(struct field field) { return (size_t)(field.end - field.rest); }

static bool is_escaped(const char *start, const char *at) {
    const char *first = at;
    while (first > start && first[-1] == '\\')
        first--;
    return (at - first) % 2;
}

/* Takes what comes before the next `mark` that is not escaped. */
static struct field cut(struct field *text, char mark) {
    const char *start = text->rest, *found = memchr(start, mark, length_of(*text));
    while (found && is_escaped(start, found))
        found = memchr(found + 1, mark, (size_t)(text->end - found - 1));
    text->rest = found ? found + 1 : NULL;
    return (struct field){start, found ? found : text->end};
}

/* Writes a value as a string, with its escapes undone, and returns the byte after that. */
static inline char *copy_value(const struct cali_parser *parser, char *to, struct field value) {
    for (const char *mark;
         parser->has_escapes && (mark = memchr(value.rest, '\\', length_of(value)));
         value.rest = mark + 2) {
        to = mempcpy(to, value.rest, (size_t)(mark - value.rest));
        *to++ = (char)(mark[1] == 'n' ? '\n' : mark[1]);
    }

    to = mempcpy(to, value.rest, length_of(value));
    *to = '\0';
    return to + 1;
}

/* Valid until the next use of the buffer. */
static const char *word_of(struct cali_parser *parser, struct field value) {
    copy_value(parser, parser->buffer.bytes, value);
    return parser->buffer.bytes;
}

static inline bool take_bytes(struct field *field, const char *bytes, size_t length) {
    if (length_of(*field) < length || memcmp(field->rest, bytes, length) != 0)
        return false;
    field->rest += length;
    return true;
}

static inline bool take(struct field *field, const char *start) {
    return take_bytes(field, start, strlen(start));
}

static struct field *place_of(struct line *line, struct field *field) {
    if (take(field, "__rec="))
        return &line->kind;
    if (take(field, "attr="))
        return &line->attributes;
    if (take(field, "data="))
        return &line->data;
    if (take(field, "ref="))
        return &line->references;
    if (take(field, "id="))
        return &line->id;
    if (take(field, "parent="))
        return &line->parent;
    return NULL;
}

static bool split_line(struct field rest, struct line *line, struct error *error) {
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

static bool read_id(struct cali_parser *parser, struct field value, uint64_t *id,
                    struct error *error) {
    const char *word = word_of(parser, value);
    size_t length = digits_read(word, id);
    return (length && !word[length + strspn(word + length, " \t")]) ||
           error_set(error, "'%.40s' is not a node id", word);
}

uint32_t cali_parser_find(const struct cali_parser *parser, uint64_t id) {
    return id < CALI_LOW_IDS ? parser->node_by_low_id[id] - 1 : map_find(&parser->node_by_id, id);
}

static bool find_node(struct cali_parser *parser, struct field value, uint32_t *node,
                      struct error *error) {
    uint64_t id;
    if (!read_id(parser, value, &id, error))
        return false;
    *node = cali_parser_find(parser, id);
    return *node != PROFILE_NONE ||
           error_set(error, "node %.40s is used before it is defined", word_of(parser, value));
}

static bool find_attribute(struct cali_parser *parser, struct field value, uint32_t *node,
                           struct error *error) {
    return find_node(parser, value, node, error) &&
           (parser->nodes.items[*node].attribute == CALI_NAME_ATTRIBUTE ||
            error_set(error, "node %.40s is not an attribute", word_of(parser, value)));
}

static const struct cali_node unlinked = {.parent = PROFILE_NONE,
                                          .path = PROFILE_NONE,
                                          .channel = PROFILE_NONE,
                                          .rank = PROFILE_NONE,
                                          .code = PROFILE_NONE,
                                          .profile_node = PROFILE_NONE};

static bool store_node(struct cali_parser *parser, uint64_t id, const struct cali_node *node) {
    struct cali_node *slot = ARRAY_ADD(parser->nodes);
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

static bool is_one_value(struct field field) {
    return field.rest && cut(&field, '=').end == field.end;
}

static enum cali_code_kind code_kind_of(const char *attribute) {
    static const struct {
        const char *name;
        enum cali_code_kind kind;
    } kinds[] = {
        {CALI_FRAME_ATTRIBUTE, CALI_CODE_FRAME},   {CALI_FUNCTION_ATTRIBUTE, CALI_CODE_FUNCTION},
        {CALI_MODULE_ATTRIBUTE, CALI_CODE_MODULE}, {CALI_LINE_ATTRIBUTE, CALI_CODE_LINE},
        {"cupti.kernel.name", CALI_CODE_KERNEL},   {"rocm.kernel.name", CALI_CODE_KERNEL}};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(attribute, kinds[i].name) == 0)
            return kinds[i].kind;
    }

    return CALI_NO_CODE;
}

static bool add_node(struct cali_parser *parser, uint64_t id, uint32_t attribute, uint32_t parent,
                     struct field data, struct error *error) {
    uint32_t self = parser->nodes.count;
    if (self >= CALI_NODE_LIMIT)
        return error_set(error, "more nodes than the limit of %d", CALI_NODE_LIMIT);
    char *copy = arena_allocate(&parser->strings, length_of(data) + 1);
    if (!copy)
        return out_of_memory(error);
    copy_value(parser, copy, data);

    struct cali_node node = parent == PROFILE_NONE ? unlinked : parser->nodes.items[parent];
    const struct cali_node *kind = &parser->nodes.items[attribute];
    node.data = copy;
    node.attribute = attribute;
    node.parent = parent;
    node.profile_node = PROFILE_NONE;
    node.meaning = 0;
    node.code_kind = attribute == CALI_NAME_ATTRIBUTE ? code_kind_of(copy) : CALI_NO_CODE;
    if (attribute == CALI_FLAGS_ATTRIBUTE)
        node.flags = (uint32_t)strtoul(node.data, NULL, 10);
    else if (kind->flags & CALI_FLAG_NESTED)
        node.path = self;
    else if (kind->code_kind)
        node.code = self;
    else if (strcmp(kind->data, CALI_CHANNEL_ATTRIBUTE) == 0)
        node.channel = self;
    else if (strcmp(kind->data, CALI_RANK_ATTRIBUTE) == 0)
        node.rank = self;
    else if (strcmp(kind->data, CALI_GIVEN_NAME_ATTRIBUTE) == 0)
        node.given_name = node.data;
    return store_node(parser, id, &node) || out_of_memory(error);
}

static struct field first_value(struct field field) {
    static const char nothing[] = "";
    return field.rest ? cut(&field, '=') : (struct field){nothing, nothing};
}

static bool read_node(struct cali_parser *parser, struct line *line, struct error *error) {
    uint64_t id;
    uint32_t attribute, parent = PROFILE_NONE;
    if (!is_one_value(line->id) || !is_one_value(line->attributes))
        return error_set(error, "a node needs one id and one attr");
    if (!read_id(parser, line->id, &id, error))
        return false;

    if (id < CALI_FIRST_FREE_ID - 1) /* Early versions of Caliper wrote these out. */
        return true;
    if (id >= CALI_FIRST_FREE_ID && cali_parser_find(parser, id) != PROFILE_NONE)
        return error_set(error, "node %.40s is defined twice", word_of(parser, line->id));

    if (!find_attribute(parser, line->attributes, &attribute, error) ||
        (line->parent.rest && !find_node(parser, first_value(line->parent), &parent, error)))
        return false;
    return add_node(parser, id, attribute, parent, first_value(line->data), error);
}

static bool read_attributes(struct cali_parser *parser, struct field list, struct error *error) {
    parser->attribute_list = list.rest;
    parser->attribute_list_bytes = list.rest ? length_of(list) : 0;
    parser->layout++;

    for (parser->entries.count = 0; list.rest;) {
        struct cali_entry *entry = ARRAY_ADD(parser->entries);
        if (!entry)
            return out_of_memory(error);
        if (!find_attribute(parser, cut(&list, '='), &entry->attribute, error))
            return false;
    }

    return true;
}

/* Returns how many there are. They are many and short, so memchr for each would be slow. */
static size_t split_plain_values(struct cali_parser *parser, struct field data) {
    char *copy = parser->buffer.bytes;
    struct cali_entry *entries = parser->entries.items;
    size_t length = length_of(data), count = 0, room = parser->entries.count;
    char *value = copy;

    copy_value(parser, copy, data);
    for (size_t at = 0; at < length; at += MARKS_AT_ONCE) {
        uint64_t signs = marks_find(data.rest + at, length - at, '=');
        for (; signs; signs &= signs - 1, count++) {
            if (count < room)
                entries[count].value = value;
            value = copy + at + (unsigned)__builtin_ctzll(signs);
            *value++ = '\0';
        }
    }

    if (count < room)
        entries[count].value = value;
    return count + 1;
}

static size_t split_escaped_values(struct cali_parser *parser, struct field data) {
    size_t count = 0;
    for (char *to = parser->buffer.bytes; data.rest; count++) {
        if (count < parser->entries.count)
            parser->entries.items[count].value = to;
        to = copy_value(parser, to, cut(&data, '='));
    }

    return count;
}

static bool read_values(struct cali_parser *parser, struct field data, struct error *error) {
    size_t values = 0;
    if (data.rest && parser->has_escapes)
        values = split_escaped_values(parser, data);
    else if (data.rest)
        values = split_plain_values(parser, data);

    return values == parser->entries.count ||
           error_set(error, "%u attributes but %zu values", parser->entries.count, values);
}

static bool read_record(struct cali_parser *parser, struct line *line, struct error *error) {
    for (parser->references.count = 0; line->references.rest;) {
        uint32_t *node = ARRAY_ADD(parser->references);
        if (!node)
            return out_of_memory(error);
        if (!find_node(parser, cut(&line->references, '='), node, error))
            return false;
    }

    return read_attributes(parser, line->attributes, error) &&
           read_values(parser, line->data, error);
}

/* Trims the line, and makes room in the buffer for any of its values. */
static bool take_line(struct cali_parser *parser, struct field *line, struct error *error) {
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
    if (parser->next_escape && parser->next_escape < start)
        parser->next_escape = memchr(start, '\\', (size_t)(parser->end - start));

    parser->has_escapes = parser->next_escape && parser->next_escape < end;
    *line = (struct field){start, end};
    return text_make_room(&parser->buffer, length) || out_of_memory(error);
}

static bool read_any_line(struct cali_parser *parser, struct field text, bool *is_record,
                          struct error *error) {
    struct line line;
    if (!split_line(text, &line, error))
        return false;

    const char *kind = word_of(parser, first_value(line.kind));
    if (strcmp(kind, "node") == 0)
        return read_node(parser, &line, error);

    parser->is_globals = strcmp(kind, "globals") == 0;
    *is_record = parser->is_globals || strcmp(kind, "ctx") == 0;
    return *is_record ? read_record(parser, &line, error)
                      : error_set(error, "unknown kind of record '%.40s'", kind);
}

/* Nearly every line has one of two forms, which are read in one pass. Whatever differs from them or
 * is wrong is left to read_any_line. A line feed must follow, to end the last digits. */

static inline bool take_id(struct field *text, const char *before, uint64_t *id) {
    size_t length = take(text, before) ? digits_read(text->rest, id) : 0;
    text->rest += length;
    return length != 0;
}

static inline bool take_node(const struct cali_parser *parser, struct field *text,
                             const char *before, uint32_t *node) {
    uint64_t id;
    return take_id(text, before, &id) && (*node = cali_parser_find(parser, id)) != PROFILE_NONE;
}

struct usual_node {
    uint64_t id;
    uint32_t attribute, parent;
    struct field data;
};

/* __rec=node,id=N,attr=N,data=TEXT[,parent=N] */
static bool is_usual_node(const struct cali_parser *parser, struct field text,
                          struct usual_node *node) {
    if (!take_id(&text, "__rec=node,id=", &node->id) || node->id < CALI_FIRST_FREE_ID ||
        cali_parser_find(parser, node->id) != PROFILE_NONE ||
        !take_node(parser, &text, ",attr=", &node->attribute) ||
        parser->nodes.items[node->attribute].attribute != CALI_NAME_ATTRIBUTE ||
        !take(&text, ",data="))
        return false;

    const char *comma = memchr(text.rest, ',', length_of(text));
    node->data = (struct field){text.rest, comma ? comma : text.end};
    node->parent = PROFILE_NONE;
    text.rest = node->data.end;
    return !memchr(node->data.rest, '=', length_of(node->data)) &&
           (!comma || (take_node(parser, &text, ",parent=", &node->parent) && !length_of(text)));
}

/* __rec=ctx,ref=N=N...,attr=THOSE OF THE RECORD BEFORE,data=VALUES. Leaves `text` at the values. */
static bool is_usual_record(struct cali_parser *parser, struct field *text) {
    if (!parser->attribute_list || !take(text, "__rec=ctx,ref"))
        return false;

    for (parser->references.count = 0; *text->rest == '='; parser->references.count++) {
        if (parser->references.count == parser->references.room ||
            !take_node(parser, text, "=", &parser->references.items[parser->references.count]))
            return false;
    }

    return take(text, ",attr=") &&
           take_bytes(text, parser->attribute_list, parser->attribute_list_bytes) &&
           take(text, ",data=") && !memchr(text->rest, ',', length_of(*text));
}

static bool read_line(struct cali_parser *parser, bool *is_record, struct error *error) {
    struct field text;
    struct usual_node node;
    if (!take_line(parser, &text, error))
        return false;
    if (!length_of(text))
        return true;

    struct field values = text;
    bool may_be_usual = !parser->has_escapes && text.end < parser->end;
    if (may_be_usual && is_usual_node(parser, text, &node))
        return add_node(parser, node.id, node.attribute, node.parent, node.data, error);
    if (!may_be_usual || !is_usual_record(parser, &values))
        return read_any_line(parser, text, is_record, error);

    parser->is_globals = false;
    *is_record = true;
    return read_values(parser, values, error);
}

size_t cali_byte_order_mark(const char *bytes, size_t length) {
    static const char mark[] = BYTE_ORDER_MARK;
    return length >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

bool cali_parser_next(struct cali_parser *parser, struct error *error) {
    bool is_record = false;
    if (!parser->nodes.count) {
        parser->rest += cali_byte_order_mark(parser->rest, (size_t)(parser->end - parser->rest));
        parser->has_nul = memchr(parser->rest, '\0', (size_t)(parser->end - parser->rest));
        parser->has_return = memchr(parser->rest, '\r', (size_t)(parser->end - parser->rest));
        parser->next_escape = memchr(parser->rest, '\\', (size_t)(parser->end - parser->rest));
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
}
