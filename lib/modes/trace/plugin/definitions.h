/* What events refer to. Each definition has a key that is equal on all ranks, and refers to others
 * by key, so merging ranks is taking a union. Its place in its list is its id. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/hash.h"
#include "base/text.h"
#include "modes/trace/plugin/clocks.h"

/* Of each kind, on one rank. A table of their ids must fit in one of OTF2's chunks. */
enum { DEFINITION_LIMIT = 500000 };

enum definition_kind {
    DEFINED_REGION,
    DEFINED_GROUP,        /* World ranks, as uint32_t. */
    DEFINED_COMMUNICATOR, /* The first two are MPI_COMM_WORLD and MPI_COMM_SELF. */
    DEFINED_COUNTERS,     /* Strings: a name and a unit for each. */
    DEFINED_CONTEXT,
    DEFINED_STACK, /* What samples refer to: the key of a context. Never merged. */
    DEFINED_RANK,  /* The key is the rank. */
    DEFINED_LOCATION,
    DEFINED_KINDS
};

struct defined_region {
    uint8_t role, paradigm;
    char name[];
};

struct defined_communicator {
    uint64_t groups[2]; /* The second is 0, except for an intercommunicator. */
};

struct defined_context {
    uint64_t region, parent; /* Keys. The outermost context's parent is 0. */
};

struct defined_rank {
    struct alignment clock;
    uint64_t sample_ns; /* Between samples. */
    uint64_t queued_ns; /* Time spent waiting for a CPU; 0 if not known. */
    char host[72], cut_short[64];
};

/* Its key is its OTF2 id: the rank in the low 32 bits, and in the high ones a number that is 0 for
 * the main thread. */
struct defined_location {
    uint64_t events, first_ns, last_ns;
    uint8_t type;
    char name[47];
};

struct definition {
    uint64_t key;
    size_t size;
    void *bytes; /* With a NUL after them. */
};

/* Start from {0}. */
struct definitions {
    ARRAY(struct definition) of[DEFINED_KINDS];
    struct map index[DEFINED_KINDS];
    struct arena arena;
};

/* These return the id, or MAP_NONE. A key that is there already keeps its bytes. */
uint32_t definitions_add(struct definitions *definitions, enum definition_kind kind, uint64_t key,
                         const void *bytes, size_t size);
uint32_t definitions_add_region(struct definitions *definitions, const char *name, uint8_t role,
                                uint8_t paradigm);

static inline uint32_t definitions_find(const struct definitions *definitions,
                                        enum definition_kind kind, uint64_t key) {
    return map_find(&definitions->index[kind], key);
}

/* Returns NULL if there is no such key. */
void *definitions_bytes(const struct definitions *definitions, enum definition_kind kind,
                        uint64_t key);

enum packing {
    PACK_ALL,
    PACK_TO_MERGE, /* All but the stacks. */
    PACK_IDS,      /* Only the keys, of the kinds that events refer to. */
};

void definitions_pack(const struct definitions *definitions, enum packing packing,
                      struct text *packed);
bool definitions_unpack(struct definitions *into, const struct text *packed) MUST_CHECK;
void definitions_free(struct definitions *definitions);
