/* JSON is rewritten as the .cali text that Caliper would have written, so one importer serves. */
#include "tools/report/input/cali_json.h"

#include "base/file.h"
#include "cali/cali.h"
#include "cali/nodes.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define WHOLE_RUN "(run)" /* The path that ranktap gives a program without regions. */

enum { AS_VALUE = 65 }; /* The flags of a number that may not be summed. */

struct converter {
    struct cali_nodes nodes;
    struct text references, attributes, values; /* Of the record that is being made. */
};

static uint64_t put_metadata(struct converter *converter, const char *key, const char *value,
                             uint64_t above) {
    struct cali_nodes *nodes = &converter->nodes;
    if (!value)
        return above;
    return cali_put_node(nodes, cali_own_attribute(nodes, key, CALI_PLAIN, CALI_TYPE_NODE_STRING),
                         value, above);
}

static uint64_t number_attribute(struct converter *converter, const char *name, const char *unit) {
    uint64_t above = CALI_TYPE_NODE_DOUBLE;
    if (!cali_is_declared(&converter->nodes, CALI_AS_OWN, name))
        above = put_metadata(converter, CALI_UNIT_ATTRIBUTE, unit, above);
    return cali_own_attribute(&converter->nodes, name, AS_VALUE, above);
}

/* JSON does not say what kind a region is, but MPI's functions show by their names. */
static uint64_t put_region(struct converter *converter, const char *name, uint64_t parent) {
    if (parent == CALI_NO_PARENT && strcmp(name, WHOLE_RUN) == 0)
        return CALI_NO_PARENT;

    bool is_mpi = has_prefix(name, "MPI_") && !strchr(name, ' ');
    uint64_t kind =
        cali_attribute(&converter->nodes, CALI_AS_KIND, is_mpi ? ATTRIBUTE_MPI : "region",
                       CALI_REGION, CALI_TYPE_NODE_STRING);
    return cali_put_node(&converter->nodes, kind, name, parent);
}

/* JSON has a column's alias, where it has one, in place of its name. */
static uint64_t put_label(struct converter *converter, const char *column, const char *label,
                          uint64_t parent) {
    static const char *const aliases[][2] = {{"Function", CALI_FUNCTION_ATTRIBUTE},
                                             {"Module", CALI_MODULE_ATTRIBUTE},
                                             {"Source", CALI_LINE_ATTRIBUTE}};
    if (strcmp(column, "path") == 0)
        return put_region(converter, label, parent);

    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (strcmp(column, aliases[i][0]) == 0)
            column = aliases[i][1];
    }

    return put_metadata(converter, column, label, parent);
}

static void add_reference(struct converter *converter, uint64_t node) {
    if (node != CALI_NO_PARENT)
        cali_add_id(&converter->references, "=", node);
}

static void add_value(struct converter *converter, const char *column, const char *unit,
                      const json_t *value) {
    char *end = NULL;
    const char *word = json_string_value(value);
    double number = word ? strtod(word, &end) : json_number_value(value);

    /* Early versions of Caliper put numbers in quotes. */
    if (word && (end == word || *end)) {
        add_reference(converter, put_label(converter, column, word, CALI_NO_PARENT));
    } else if (word || json_is_number(value)) {
        cali_add_id(&converter->attributes, "=", number_attribute(converter, column, unit));
        text_printf(&converter->values, "=%.17g", number);
    }
}

static void add_field(struct text *line, const char *key, struct text *field) {
    if (field->length)
        text_printf(line, ",%s%s", key, text_string(field));
    line->failed |= field->failed;
    text_truncate(field, 0);
}

static void put_record(struct converter *converter, const char *kind) {
    struct text *text = converter->nodes.text;
    text_printf(text, "__rec=%s", kind);
    add_field(text, "ref", &converter->references);
    add_field(text, "attr", &converter->attributes);
    add_field(text, "data", &converter->values);
    text_add_char(text, '\n');
}

/* json-split: rows of values, in which a path is a place in the list of nodes. */

static bool put_split_nodes(struct converter *converter, const json_t *list, uint64_t *ids,
                            struct error *error) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *node = json_array_get(list, i), *parent = json_object_get(node, "parent");
        const char *label = json_string_value(json_object_get(node, "label"));
        const char *column = json_string_value(json_object_get(node, "column"));
        double place = json_number_value(parent);
        if (!label || (parent && !(json_is_number(parent) && place >= 0 && place < (double)i)))
            return error_set(error, "node %zu needs a label, and its parent must come first", i);

        uint64_t parent_id = parent ? ids[(size_t)place] : CALI_NO_PARENT;
        ids[i] = put_label(converter, column ? column : "path", label, parent_id);
    }

    return true;
}

static bool put_split_row(struct converter *converter, const json_t *document, size_t number,
                          const uint64_t *ids, struct error *error) {
    const json_t *row = json_array_get(json_object_get(document, "data"), number);
    const json_t *columns = json_object_get(document, "columns");
    const json_t *metadata = json_object_get(document, "column_metadata");
    size_t node_count = json_array_size(json_object_get(document, "nodes"));
    if (json_array_size(row) != json_array_size(columns))
        return error_set(error, "row %zu lacks a value for each column", number);

    for (size_t i = 0; i < json_array_size(row); i++) {
        const json_t *value = json_array_get(row, i), *details = json_array_get(metadata, i);
        const char *name = json_string_value(json_array_get(columns, i));
        if (!name || json_is_null(value))
            continue;

        if (!json_is_false(json_object_get(details, "is_value")) && strcmp(name, "path") != 0) {
            add_value(converter, name,
                      json_string_value(json_object_get(details, CALI_UNIT_ATTRIBUTE)), value);
            continue;
        }

        double place = json_number_value(value);
        if (!json_is_number(value) || place < 0 || place >= (double)node_count)
            return error_set(error, "row %zu names a node that the file lacks", number);
        add_reference(converter, ids[(size_t)place]);
    }

    put_record(converter, "ctx");
    return true;
}

static void add_globals(struct converter *converter, json_t *document) {
    const char *key;
    json_t *value;
    json_object_foreach(document, key, value) {
        char digits[32];
        snprintf(digits, sizeof digits, "%.15g", json_number_value(value));
        const char *word = json_is_number(value) ? digits : json_string_value(value);
        if (!word)
            continue;

        uint64_t attribute = cali_attribute(&converter->nodes, CALI_AS_METADATA, key, CALI_GLOBAL,
                                            CALI_TYPE_NODE_STRING);
        add_reference(converter, cali_put_node(&converter->nodes, attribute, word, CALI_NO_PARENT));
    }
}

static bool convert_split(struct converter *converter, json_t *document, struct error *error) {
    const json_t *rows = json_object_get(document, "data");
    const json_t *nodes = json_object_get(document, "nodes");
    if (!json_is_array(rows) || !json_is_array(json_object_get(document, "columns")))
        return error_set(error, "this JSON is no profile of Caliper's: it lacks data or columns");

    uint64_t *ids = calloc(json_array_size(nodes) + 1, sizeof *ids);
    bool done =
        ids ? put_split_nodes(converter, nodes, ids, error) : error_set(error, "out of memory");
    for (size_t i = 0; done && i < json_array_size(rows); i++)
        done = put_split_row(converter, document, i, ids, error);
    free(ids);

    add_globals(converter, document);
    return done;
}

/* The list: an object for each record, whose path is names joined by '/'. */

struct paths {
    struct map recorded, written; /* By the hash of a path. The second gives its node. */
    /* Each region has a record. Then a '/' is part of a name unless a record's path ends there. */
    bool has_every_ancestor;
    ARRAY(uint64_t) by_depth; /* The nodes of the path before, from the outermost. */
};

static uint64_t hash_more(uint64_t hash, char byte) {
    hash = (hash + (unsigned char)byte + 1) * HASH_MULTIPLIER;
    return hash ^ hash >> 29;
}

static const char *text_at(const json_t *record, const char *key) {
    return json_string_value(json_object_get(record, key));
}

static bool survey_paths(struct paths *paths, const json_t *records) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        /* Only the configs that time every region write this column. */
        paths->has_every_ancestor |= json_object_get(record, "Node order") != NULL;

        uint64_t hash = 0;
        for (const char *at = text_at(record, "path"); at && *at; at++)
            hash = hash_more(hash, *at);
        if (map_find(&paths->recorded, hash) == MAP_NONE && !map_add(&paths->recorded, hash, 0))
            return false;
    }

    return true;
}

static uint64_t innermost(const struct paths *paths) {
    uint32_t depth = paths->by_depth.count;
    return depth ? paths->by_depth.items[depth - 1] : CALI_NO_PARENT;
}

static void descend(struct converter *converter, struct paths *paths, uint64_t node) {
    uint64_t *slot = ARRAY_ADD(paths->by_depth);
    if (slot)
        *slot = node;
    else
        converter->nodes.text->failed = true;
}

static void follow_path(struct converter *converter, struct paths *paths, const char *path) {
    struct text name = {0};
    uint64_t hash = 0;
    paths->by_depth.count = 0;

    for (const char *at = path;; hash = hash_more(hash, *at++)) {
        bool ends_name =
            !*at || (*at == '/' && at > path &&
                     (!paths->has_every_ancestor || map_find(&paths->recorded, hash) != MAP_NONE));
        if (!ends_name) {
            text_add_char(&name, *at);
            continue;
        }

        uint32_t node = map_find(&paths->written, hash);
        if (node == MAP_NONE) {
            node = (uint32_t)put_region(converter, text_string(&name), innermost(paths));
            name.failed |= !map_add(&paths->written, hash, node);
        }

        descend(converter, paths, node);
        converter->nodes.text->failed |= name.failed;
        text_truncate(&name, 0);
        if (!*at)
            break;
    }

    text_free(&name);
}

/* ranktap shortens deep paths, and places their records by depth, parents first. */
static void add_path(struct converter *converter, struct paths *paths, const json_t *record) {
    const char *path = text_at(record, "path"), *name = text_at(record, "path.name");
    double depth = json_number_value(json_object_get(record, "path.depth"));
    if (!path)
        return;

    if (name && depth >= 1 && depth <= paths->by_depth.count + 1.0) {
        paths->by_depth.count = (uint32_t)depth - 1;
        descend(converter, paths, put_region(converter, name, innermost(paths)));
    } else {
        follow_path(converter, paths, path);
    }

    add_reference(converter, innermost(paths));
}

/* A call stack is joined by '/' too. */
static void add_frames(struct converter *converter, const char *frames) {
    struct text name = {0};
    uint64_t node = CALI_NO_PARENT;
    while (frames && *frames) {
        size_t length = strcspn(frames, "/");
        text_truncate(&name, 0);
        text_add_bytes(&name, frames, length);
        node = put_label(converter, CALI_FRAME_ATTRIBUTE, text_string(&name), node);
        frames += length + (frames[length] == '/');
    }

    add_reference(converter, node);
    converter->nodes.text->failed |= name.failed;
    text_free(&name);
}

static void put_listed_record(struct converter *converter, struct paths *paths, json_t *record) {
    const char *key;
    json_t *value;
    add_path(converter, paths, record);
    json_object_foreach(record, key, value) {
        if (strcmp(key, CALI_FRAME_ATTRIBUTE) == 0)
            add_frames(converter, json_string_value(value));
        else if (strcmp(key, "path") != 0 && !has_prefix(key, "path."))
            add_value(converter, key, NULL, value);
    }

    put_record(converter, "ctx");
}

static bool convert_list(struct converter *converter, const json_t *records, struct error *error) {
    struct paths paths = {0};
    bool done = survey_paths(&paths, records) || error_set(error, "out of memory");
    for (size_t i = 0; done && i < json_array_size(records); i++)
        put_listed_record(converter, &paths, json_array_get(records, i));

    map_free(&paths.recorded);
    map_free(&paths.written);
    free(paths.by_depth.items);
    return done;
}

static bool convert(const char *bytes, size_t length, struct text *text, struct error *error) {
    json_error_t fault;
    json_t *document = json_loadb(bytes, length, JSON_DECODE_INT_AS_REAL, &fault);
    if (!document)
        return error_set(error, "line %d: this is not valid JSON: %s", fault.line, fault.text);

    struct converter converter = {.nodes = {.text = text, .next_id = CALI_FIRST_FREE_ID}};
    bool done = json_is_array(document) ? convert_list(&converter, document, error)
                                        : convert_split(&converter, document, error);
    put_record(&converter, "globals");
    if (done && !strstr(text_string(text), "__rec=ctx"))
        done = error_set(error, "it holds no records");

    json_decref(document);
    cali_nodes_free(&converter.nodes);
    text_free(&converter.references);
    text_free(&converter.attributes);
    text_free(&converter.values);
    return done && (!text->failed || error_set(error, "out of memory"));
}

static bool is_json(const char *bytes, size_t length) {
    size_t at = 0;
    while (at < length && bytes[at] && strchr(" \t\r\n", bytes[at]))
        at++;
    return at < length && (bytes[at] == '{' || bytes[at] == '[');
}

struct profile *cali_read_any(const char *bytes, size_t length, struct error *error) {
    size_t mark = cali_byte_order_mark(bytes, length);
    if (!is_json(bytes + mark, length - mark))
        return cali_read(bytes, length, error);

    struct text text = {0};
    struct profile *profile = NULL;
    if (convert(bytes + mark, length - mark, &text, error)) {
        profile = cali_read(text_string(&text), text.length, error);
        if (!profile) /* The error's line number is that of a text which the user never sees. */
            error_format(error, "%s", strstr(error->text, ": ") + strlen(": "));
    }

    text_free(&text);
    return profile;
}

struct profile *cali_read_any_file(const char *path, struct error *error) {
    return cali_read_file_by(path, cali_read_any, error);
}
