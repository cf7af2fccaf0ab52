/* Which node each rank runs on. Ranks are numbered through all the jobs, one job after another. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"

enum mapping_kind { MAPPING_BLOCK, MAPPING_ROUND_ROBIN, MAPPING_RANDOM, MAPPING_FILE };

/* Start from {0}, and add each job's size. */
struct mapping {
    enum mapping_kind kind;
    const char *name; /* Of the kind, or the file. */
    uint64_t seed;
    ARRAY(uint32_t) job_sizes;
    const char **listed; /* Each rank's node as the file spells it; they point into `content`. */
    struct text content;
};

/* Takes the name of a kind, or reads a file; `text` must outlive the mapping. */
bool mapping_parse(struct mapping *mapping, const char *text, struct error *error) MUST_CHECK;
uint32_t mapping_ranks(const struct mapping *mapping);
uint32_t mapping_nodes_needed(const struct mapping *mapping, uint32_t ranks_per_node);
/* Sets each rank's index among the network's `node_count` nodes, whose `names` rise by strverscmp.
 */
bool mapping_place(const struct mapping *mapping, uint32_t ranks_per_node, const char *const *names,
                   uint32_t node_count, uint32_t *nodes, struct error *error) MUST_CHECK;
void mapping_free(struct mapping *mapping);
