#include "cali/nodes.h"

#include <string.h>

static const char *const role_suffixes[] = {"", ".column", ".region", ".global"};

static const char *const derived_globals[] = {"ranktap.version",     "ranktap.format",
                                              "spot.metrics",        "spot.timeseries.metrics",
                                              "spot.format.version", "spot.channels"};

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

bool cali_is_derived(const char *global) {
    return is_among(global, derived_globals, COUNT_OF(derived_globals));
}

void cali_add_escaped(struct text *text, const char *string) {
    for (;;) {
        size_t plain = strcspn(string, "\\,=\n");
        text_add_bytes(text, string, plain);
        string += plain;

        if (!*string)
            return;

        text_add_char(text, '\\');
        text_add_char(text, (char)(*string == '\n' ? 'n' : *string));
        string++;
    }
}

void cali_add_id(struct text *text, const char *before, uint64_t id) {
    text_add(text, before);
    text_add_u64(text, id);
}

static void add_data(struct text *text, const char *data) {
    text_add(text, ",data=");
    cali_add_escaped(text, data);
}

void cali_put_node_as(struct cali_nodes *nodes, uint64_t id, uint64_t attribute, const char *data,
                      uint64_t parent) {
    /* Readers trim each line, caliper-reader of Unicode's spaces too. */
    unsigned char last = *data ? data[strlen(data) - 1] : '.';
    bool may_be_trimmed = parent == CALI_NO_PARENT && (last <= ' ' || last >= 0x80);

    cali_add_id(nodes->text, "__rec=node,id=", id);
    if (may_be_trimmed)
        add_data(nodes->text, data);
    cali_add_id(nodes->text, ",attr=", attribute);

    if (!may_be_trimmed)
        add_data(nodes->text, data);
    if (parent != CALI_NO_PARENT)
        cali_add_id(nodes->text, ",parent=", parent);

    text_add_char(nodes->text, '\n');
}

uint64_t cali_put_node(struct cali_nodes *nodes, uint64_t attribute, const char *data,
                       uint64_t parent) {
    cali_put_node_as(nodes, nodes->next_id, attribute, data, parent);
    return nodes->next_id++;
}

uint64_t cali_put_integer_node(struct cali_nodes *nodes, uint64_t attribute, int value,
                               uint64_t parent) {
    struct text digits = {0};
    text_printf(&digits, "%d", value);
    uint64_t id = cali_put_node(nodes, attribute, text_string(&digits), parent);
    nodes->text->failed |= digits.failed;
    text_free(&digits);
    return id;
}

uint64_t cali_type_node(enum profile_type type) {
    static const uint64_t ids[] = {[PROFILE_STRING] = CALI_TYPE_NODE_STRING,
                                   [PROFILE_INT] = CALI_TYPE_NODE_INT,
                                   [PROFILE_UINT] = CALI_TYPE_NODE_UINT,
                                   [PROFILE_DOUBLE] = CALI_TYPE_NODE_DOUBLE,
                                   [PROFILE_BOOL] = CALI_TYPE_NODE_BOOL};
    return ids[type];
}

static bool is_free(const struct cali_nodes *nodes, const char *name) {
    static const char *const reserved[] = {"",
                                           "cali.attribute.name",
                                           "cali.attribute.type",
                                           "cali.attribute.prop",
                                           "adiak.type",
                                           "adiak.category",
                                           "adiak.subcategory",
                                           CALI_CHANNEL_ATTRIBUTE,
                                           CALI_RANK_ATTRIBUTE,
                                           CALI_GIVEN_NAME_ATTRIBUTE};

    return !is_among(name, reserved, COUNT_OF(reserved)) && !cali_is_derived(name) &&
           map_find(&nodes->taken, hash_string(0, name)) == MAP_NONE;
}

/* An attribute's id, or MAP_NONE before it is declared. */
static uint32_t find_attribute(const struct cali_nodes *nodes, enum cali_role role,
                               const char *name) {
    return map_find(&nodes->declared, hash_string(role, name));
}

/* `above` is the attribute's type, or metadata below that. */
static uint32_t write_attribute(struct cali_nodes *nodes, const char *name, int flags,
                                uint64_t above) {
    above = cali_put_integer_node(nodes, CALI_FLAGS_ATTRIBUTE, flags, above);
    nodes->text->failed |= !map_add(&nodes->taken, hash_string(0, name), 0);
    return (uint32_t)cali_put_node(nodes, CALI_NAME_ATTRIBUTE, name, above);
}

static uint32_t remember(struct cali_nodes *nodes, enum cali_role role, const char *name,
                         uint32_t id) {
    nodes->text->failed |= !map_add(&nodes->declared, hash_string(role, name), id);
    return id;
}

uint64_t cali_own_attribute(struct cali_nodes *nodes, const char *name, int flags, uint64_t above) {
    uint32_t id = find_attribute(nodes, CALI_AS_OWN, name);
    return id != MAP_NONE
               ? id
               : remember(nodes, CALI_AS_OWN, name, write_attribute(nodes, name, flags, above));
}

uint64_t cali_attribute(struct cali_nodes *nodes, enum cali_role role, const char *name, int flags,
                        uint64_t above) {
    uint32_t id = find_attribute(nodes, role, name);
    if (id != MAP_NONE)
        return id;

    struct text written = {0};
    text_add(&written, name);

    while (!written.failed && !is_free(nodes, text_string(&written)))
        text_add(&written, role_suffixes[role]);

    if (written.length > strlen(name))
        above = cali_put_node(
            nodes,
            cali_own_attribute(nodes, CALI_GIVEN_NAME_ATTRIBUTE, CALI_PLAIN, CALI_TYPE_NODE_STRING),
            name, above);

    id = write_attribute(nodes, text_string(&written), flags, above);
    nodes->text->failed |= written.failed;
    text_free(&written);
    return remember(nodes, role, name, id);
}

bool cali_is_declared(const struct cali_nodes *nodes, enum cali_role role, const char *name) {
    return find_attribute(nodes, role, name) != MAP_NONE;
}

void cali_nodes_free(struct cali_nodes *nodes) {
    map_free(&nodes->declared);
    map_free(&nodes->taken);
}
