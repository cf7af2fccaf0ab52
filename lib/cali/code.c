/* Puts the functions, lines and kernels that Caliper's records name into the profile's tables. */
#include "cali/import.h"

#include "profile/gpu_names.h"
#include "profile/stacks.h"

#include <string.h>

enum { FRAME_LIMIT = 1024 }; /* Of a deeper stack, the innermost are kept. */

struct code {
    const char *names[CALI_CODE_KINDS]; /* NULL where the record has none. */
    const char *frames[FRAME_LIMIT];    /* Innermost first. */
    uint32_t frame_count;
};

static void note(struct code *code, const struct cali_node *attribute, const char *name) {
    if (attribute->code_kind != CALI_CODE_FRAME)
        code->names[attribute->code_kind] = name;
    else if (code->frame_count < FRAME_LIMIT)
        code->frames[code->frame_count++] = name;
}

static void read_code(struct code *code, const struct cali_parser *parser) {
    const struct cali_node *nodes = parser->nodes.items;
    code->frame_count = 0;
    memset((void *)code->names, 0, sizeof code->names);

    for (uint32_t i = 0; i < parser->references.count; i++) {
        uint32_t at = nodes[parser->references.items[i]].code;
        for (int steps = 0; at != PROFILE_NONE && steps < FRAME_LIMIT; steps++) {
            note(code, &nodes[nodes[at].attribute], nodes[at].data);
            at = nodes[at].parent == PROFILE_NONE ? PROFILE_NONE : nodes[nodes[at].parent].code;
        }
    }
    for (uint32_t i = 0; i < parser->entries.count; i++)
        note(code, &nodes[parser->entries.items[i].attribute], parser->entries.items[i].value);
}

/* A parent comes before its children, so twins are made in the order of the nodes. */
static uint32_t stack_of_region(struct cali_import *import, struct profile *profile,
                                uint32_t region) {
    for (uint32_t node = import->stack_of_region.count; node <= region; node++) {
        uint32_t *twin = ARRAY_ADD(import->stack_of_region);
        profile->failed |= !twin;
        if (!twin)
            return PROFILE_NONE;

        struct profile_node at = profile->nodes.items[node];
        if (node == PROFILE_ROOT)
            *twin = profile_table(profile, TABLE_STACKS);
        else if (node == PROFILE_TABLES)
            *twin = PROFILE_NONE; /* As profile_node then gives for all below it. */
        else
            *twin = profile_node(profile, import->stack_of_region.items[at.parent], at.attribute,
                                 at.name);
    }
    return import->stack_of_region.items[region];
}

static uint32_t add_stack(struct profile *profile, uint32_t row, const struct code *code,
                          const char *function) {
    for (uint32_t i = code->frame_count; i-- > 0;)
        row = profile_node(profile, row, ATTRIBUTE_FUNCTION, code->frames[i]);

    if (!code->frame_count || strcmp(code->frames[0], function) != 0)
        row = profile_node(profile, row, ATTRIBUTE_FUNCTION, function);
    if (code->names[CALI_CODE_LINE])
        row = profile_node(profile, row, ATTRIBUTE_LINE, code->names[CALI_CODE_LINE]);

    return row;
}

struct cali_code_rows cali_code_find_rows(struct cali_import *import,
                                          const struct cali_parser *parser, struct profile *profile,
                                          uint32_t region) {
    struct cali_code_rows rows = {PROFILE_NONE, PROFILE_NONE, PROFILE_NONE};
    struct code code;
    read_code(&code, parser);

    const char *function = code.names[CALI_CODE_FUNCTION];
    if (!function && code.frame_count)
        function = code.frames[0];
    if (!function)
        return rows;

    const char *module = code.names[CALI_CODE_MODULE], *line = code.names[CALI_CODE_LINE];
    rows.stack = add_stack(profile, stack_of_region(import, profile, region), &code, function);
    rows.function = profile_node(profile, profile_table(profile, TABLE_SAMPLED),
                                 module ? module : "", function);
    if (line)
        rows.line = profile_node(profile, rows.function, ATTRIBUTE_LINE, line);
    return rows;
}

uint32_t cali_code_find_kernel(const struct cali_parser *parser, struct profile *profile) {
    struct code code;
    read_code(&code, parser);
    if (!code.names[CALI_CODE_KERNEL])
        return PROFILE_NONE;
    return profile_node(profile, profile_table(profile, GPU_KERNEL), GPU_KERNEL,
                        code.names[CALI_CODE_KERNEL]);
}
