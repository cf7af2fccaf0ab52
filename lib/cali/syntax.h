/* The syntax of .cali text, for the files of this folder: lines to nodes and records. */
#pragma once

#include "profile/profile.h"

/* Nodes that every file has without writing them. */
enum {
    CALI_TYPE_NODE_INT = 1,
    CALI_TYPE_NODE_UINT = 2,
    CALI_TYPE_NODE_STRING = 3,
    CALI_TYPE_NODE_DOUBLE = 5,
    CALI_TYPE_NODE_BOOL = 6,
    CALI_NAME_ATTRIBUTE = 8,
    CALI_TYPE_ATTRIBUTE = 9,
    CALI_FLAGS_ATTRIBUTE = 10,
    CALI_FIRST_FREE_ID = 12,
};

enum {
    CALI_FLAG_HIDDEN = 128,
    CALI_FLAG_NESTED = 256,
    CALI_FLAG_AGGREGATABLE = 2048,
};

#define CALI_CHANNEL_ATTRIBUTE "spot.channel"
#define CALI_REGION_CHANNEL "regionprofile"
#define CALI_RANK_ATTRIBUTE "mpi.rank"
#define CALI_ALIAS_ATTRIBUTE "attribute.alias"
#define CALI_UNIT_ATTRIBUTE "attribute.unit"
#define CALI_FRAME_ATTRIBUTE "source.function#callpath.address"
#define CALI_FUNCTION_ATTRIBUTE "source.function#cali.sampler.pc"
#define CALI_MODULE_ATTRIBUTE "module#cali.sampler.pc"
#define CALI_LINE_ATTRIBUTE "sourceloc#cali.sampler.pc"
/* Metadata on an attribute that had to be written under another name: the one it was given. */
#define CALI_GIVEN_NAME_ATTRIBUTE "ranktap.name"

/* The attributes by which sample and GPU profiles name code. */
enum cali_code_kind {
    CALI_NO_CODE,
    CALI_CODE_FRAME,
    CALI_CODE_FUNCTION,
    CALI_CODE_MODULE,
    CALI_CODE_LINE,
    CALI_CODE_KERNEL,
    CALI_CODE_KINDS
};

/* Links are positions in cali_parser.nodes, or PROFILE_NONE. */
struct cali_node {
    const char *data;
    uint32_t attribute, parent;
    const char *given_name;             /* These three are inherited */
    uint32_t flags;                     /* from the nearest ancestor */
    enum profile_type type;             /* that sets them. */
    uint32_t path, channel, rank, code; /* The nearest such node, itself included. */
    enum cali_code_kind code_kind;      /* Of an attribute. */
    uint32_t profile_node;              /* Once a record has used this path. */
    uint32_t meaning;                   /* For the reader's use; starts 0. */
};

static inline const char *cali_attribute_name(const struct cali_node *attribute) {
    return attribute->given_name ? attribute->given_name : attribute->data;
}

struct cali_entry {
    uint32_t attribute;
    char *value; /* Valid until the next record. */
};

enum { CALI_LOW_IDS = 2048 };

struct cali_parser {
    const char *rest, *end;
    size_t line;
    bool failed;
    bool has_nul, has_return; /* Anywhere in the text; if not, no line is searched for them. */
    bool has_escapes;         /* In the current line. */
    const char *next_escape;
    ARRAY(struct cali_node) nodes;

    /* The current record. */
    bool is_globals;
    ARRAY(uint32_t) references;
    ARRAY(struct cali_entry) entries;
    uint64_t layout; /* From 1; it rises whenever the entries get other attributes. */

    uint32_t node_by_low_id[CALI_LOW_IDS]; /* Plus one. Most files need no more. */
    struct map node_by_id;
    struct arena strings;
    struct text buffer; /* Only its room is used. */
    const char *attribute_list;
    size_t attribute_list_bytes;
    ARRAY(uint32_t) stack;
};

/* The length of the UTF-8 mark that some editors put first in a file, or 0. */
size_t cali_byte_order_mark(const char *bytes, size_t length);

/* Start from {.rest, .end}. Moves to the next ctx or globals record. False at the end, and on an
 * error, which sets `failed`. */
bool cali_parser_next(struct cali_parser *parser, struct error *error);
/* The position of a node, or PROFILE_NONE. */
uint32_t cali_parser_find(const struct cali_parser *parser, uint64_t id);
/* The profile's node for the path that ends at a parser's node, added below `base`. */
uint32_t cali_parser_path(struct cali_parser *parser, uint32_t node, struct profile *profile,
                          uint32_t base);
void cali_parser_free(struct cali_parser *parser);
