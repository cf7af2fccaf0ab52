/* What events refer to. Each definition has a key that is equal on all ranks, so merging ranks is
 * taking a union. Its place in its list is its id. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/hash.h"
#include "base/text.h"
#include "modes/trace/plugin/clocks.h"

/* Of each kind, on one rank. A table of their ids must fit in one of OTF2's chunks. */
enum { DEFINITION_LIMIT = 500000 };

enum { PACKED_LIMIT_BYTES = 1 << 30 };

enum definition_kind {
    DEFINED_REGION,       /* The name, with its NUL. */
    DEFINED_GROUP,        /* World ranks, as uint32_t. */
    DEFINED_COMMUNICATOR, /* The first two are MPI_COMM_WORLD and MPI_COMM_SELF. */
    DEFINED_COUNTERS,     /* Strings: a name and a unit for each. */
    DEFINED_CONTEXT,
    DEFINED_STACK, /* What samples refer to: the id of a context, as uint64_t. Never merged. */
    DEFINED_RANK,  /* The key is the rank. */
    DEFINED_LOCATION,
    DEFINED_KINDS
};

struct defined_communicator {
    uint64_t groups[2]; /* Keys. The second is 0, except for an intercommunicator. */
};

struct defined_context {
    uint32_t region, parent; /* The rank's own ids. The outermost context's parent is MAP_NONE. */
};

struct defined_rank {
    struct alignment clock;
    uint64_t sample_ns; /* Between samples. */
    uint64_t queued_ns; /* Time spent waiting for a CPU; 0 if not known. */
    uint32_t region_count, context_count;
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
    void *bytes;
    uint32_t size;
    uint8_t role, paradigm; /* Of a region. */
};

/* Start from {0}. */
struct definitions {
    ARRAY(struct definition) of[DEFINED_KINDS];
    struct map index[DEFINED_KINDS];
    struct arena arena;
    uint64_t held_bytes; /* About how much memory all this takes. */
};

/* These return the id, or MAP_NONE. A key that is there already keeps its bytes. */
uint32_t definitions_add(struct definitions *definitions, enum definition_kind kind, uint64_t key,
                         const void *bytes, size_t size);
uint32_t definitions_add_region(struct definitions *definitions, const char *name, uint8_t role,
                                uint8_t paradigm);
uint32_t definitions_add_copy(struct definitions *definitions, enum definition_kind kind,
                              struct definition definition);
/* This makes no copy, so the name must outlive `definitions`. */
uint32_t definitions_add_lasting_region(struct definitions *definitions, const char *name,
                                        uint8_t role, uint8_t paradigm);

static inline uint32_t definitions_find(const struct definitions *definitions,
                                        enum definition_kind kind, uint64_t key) {
    return map_find(&definitions->index[kind], key);
}

/* Returns NULL if there is no such key. */
void *definitions_bytes(const struct definitions *definitions, enum definition_kind kind,
                        uint64_t key);

enum packing {
    PACK_ALL,
    PACK_BUT_NAMES, /* All but the regions and contexts; see names.h. */
    PACK_TO_MERGE,  /* Those, less the stacks. */
    PACK_IDS,       /* Only the keys of those, where events refer to them. */
};

void definitions_pack(const struct definitions *definitions, enum packing packing,
                      struct text *packed);
/* Adds those of the definitions that `packing` takes. */
bool definitions_unpack(struct definitions *into, const struct text *packed,
                        enum packing packing) MUST_CHECK;

/* Passing `ulimit -f` kills the process, so the file's size is overestimated beforehand: no record
 * takes more than a fixed part and `bytes_for_each` for each byte of its definition. */
uint64_t definitions_file_bytes(const struct definitions *definitions, enum packing packing,
                                size_t bytes_for_each);

void definitions_free(struct definitions *definitions);
