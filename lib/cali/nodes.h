/* Writing the node lines of .cali text, attributes included. */
#pragma once

#include "cali/syntax.h"

/* Attribute flags, as Caliper sets them. */
enum {
    CALI_PLAIN = 64,
    CALI_METRIC = 2113,
    CALI_HIDDEN_METRIC = 2241,
    CALI_HIDDEN_TEXT = 193,
    CALI_RANK = 77,
    CALI_REGION = 276,
    CALI_GLOBAL = 1612,
    CALI_LEVEL = 65536,
};

enum { CALI_NO_PARENT = 0 }; /* Node 0 is a type that we never use. */

/* Readers know an attribute by its name alone, yet a program may give its globals and kinds of
 * region any name. The one that comes second gets its role as a suffix. */
enum cali_role { CALI_AS_OWN, CALI_AS_COLUMN, CALI_AS_KIND, CALI_AS_METADATA };

/* Start from {.text, .next_id}. Functions that write a node return its id. */
struct cali_nodes {
    struct text *text;
    uint64_t next_id;
    struct map declared; /* From hashes of a role and a name to the attribute's id. */
    struct map taken;    /* Hashes of the names written. */
};

void cali_add_escaped(struct text *text, const char *string);
void cali_add_id(struct text *text, const char *before, uint64_t id);

/* For an id below `next_id` that the caller has kept. */
void cali_put_node_as(struct cali_nodes *nodes, uint64_t id, uint64_t attribute, const char *data,
                      uint64_t parent);
uint64_t cali_put_node(struct cali_nodes *nodes, uint64_t attribute, const char *data,
                       uint64_t parent);
uint64_t cali_put_integer_node(struct cali_nodes *nodes, uint64_t attribute, int value,
                               uint64_t parent);
uint64_t cali_type_node(enum profile_type type);

/* These two declare an attribute at its first use; `above` is its type, or metadata below that.
 * The first is for names that the format fixes. */
uint64_t cali_own_attribute(struct cali_nodes *nodes, const char *name, int flags, uint64_t above);
uint64_t cali_attribute(struct cali_nodes *nodes, enum cali_role role, const char *name, int flags,
                        uint64_t above);
bool cali_is_declared(const struct cali_nodes *nodes, enum cali_role role, const char *name);
/* Whether the writer makes this global itself, whatever the profile has of that name. */
bool cali_is_derived(const char *global);
void cali_nodes_free(struct cali_nodes *nodes);
