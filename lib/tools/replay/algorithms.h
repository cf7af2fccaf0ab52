/* The algorithm for each collective, by size, as --collectives chooses it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum family {
    FAMILY_BARRIER,
    FAMILY_BCAST,
    FAMILY_REDUCE,
    FAMILY_ALLREDUCE,
    FAMILY_GATHER,
    FAMILY_GATHERV,
    FAMILY_SCATTER,
    FAMILY_SCATTERV,
    FAMILY_ALLGATHER,
    FAMILY_ALLGATHERV,
    FAMILY_ALLTOALL,
    FAMILY_ALLTOALLV,
    FAMILY_REDUCE_SCATTER,
    FAMILY_SCAN,
    FAMILIES
};

/* What SimGrid lacks is put together from SMPI's messages. */
enum pattern {
    PATTERN_SIMGRID,
    PATTERN_LINEAR,
    PATTERN_BINARY_TREE,
    PATTERN_HALVING_SCATTER,
    PATTERN_REDUCE_BCAST,
    PATTERN_BRUCK,
    PATTERN_THROTTLED,
    PATTERN_PREFIX,
};

struct algorithm {
    enum family family;
    enum pattern pattern;
    const char *name;
    const char *simgrid;        /* SimGrid's name for it, */
    const char *simgrid_uneven; /* and for what serves when the ranks are no power of two. */
    bool even_blocks;           /* It falls back on another unless the ranks divide the size. */
};

enum { ALGORITHM_STEP_LIMIT = 4 };

struct algorithm_steps {
    uint32_t count;
    struct {
        const struct algorithm *algorithm;
        double up_to_bytes;
    } items[ALGORITHM_STEP_LIMIT];
};

struct algorithms {
    struct algorithm_steps families[FAMILIES];
};

extern const char *const family_names[FAMILIES];

/* Applies presets and choices, such as `tracer,allreduce=ring,alltoall(bruck=1KiB,pairwise)`,
 * over what is there. Begin with the preset "default". */
bool algorithms_parse(struct algorithms *algorithms, const char *text,
                      struct error *error) MUST_CHECK;
const struct algorithm *algorithms_pick(const struct algorithms *algorithms, enum family family,
                                        double bytes);
