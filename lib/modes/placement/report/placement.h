/* Where ranks and threads ran, and what is wrong with that. */
#pragma once

#include "modes/placement/cpus.h"
#include "profile/profile.h"
#include "table/rank_set.h"

enum placement_kind {
    PLACEMENT_SHARED_CORES,     /* More ranks than cores, on some set of cores. */
    PLACEMENT_TOO_MANY_THREADS, /* More threads than cores, and more threads than ranks. */
    PLACEMENT_UNBOUND,
    PLACEMENT_SPANS_NUMA,
    PLACEMENT_KINDS
};

/* shared_cores, too_many_threads, unbound, spans_numa */
extern const char *const placement_kind_names[PLACEMENT_KINDS];

struct placement_problem {
    enum placement_kind kind;
    struct rank_set ranks;
    double oversubscription; /* Threads for each core where that is worst; 1 for the last kinds. */
    struct text text;        /* What is wrong: a printable sentence with no full stop. */
    const char *advice;      /* What to change, likewise. */
};

/* The strings are the profile's, in the forms of modes/placement/names.h. */
struct placement_rank {
    uint32_t rank, host;
    const char *cpus;
    const char *threads; /* NULL if the run ended before they were looked at. */
};

struct placement_host {
    const char *name;
    const char *cores, *numa_nodes, *packages; /* "" where not known. */
    uint32_t first, count;                     /* Its ranks, in `ranks`. */
};

/* All is empty if the profile has no placement. */
struct placement {
    ARRAY(struct placement_host) hosts;       /* By their lowest rank. */
    ARRAY(struct placement_rank) ranks;       /* By host, then by rank. */
    ARRAY(struct placement_problem) problems; /* At most one of a kind, in the kinds' order. */
};

/* Lists the hosts and ranks; problems.h finds the problems too. False when memory runs out; free it
 * either way. */
bool placement_list(struct placement *placement, const struct profile *profile) MUST_CHECK;
void placement_free(struct placement *placement);

/* The program's threads in a rank; 0 if they are not known. */
uint64_t placement_threads(const struct placement_rank *rank);
/* The length of a list, such as a host's cores. */
uint32_t placement_count(const char *objects);
/* The numbers of those objects in a list, such as a host's NUMA nodes, that hold any of `cpus`. */
struct cpus placement_touched(const char *objects, const struct cpus *cpus);

/* Point-to-point traffic, split by whether it left its host. */
struct locality {
    bool known;
    struct locality_total {
        uint64_t messages, bytes;
    } within, between;
};

/* What `rank` sent, or all ranks if that is PROFILE_NONE. Not known without a matrix, or if the
 * matrix has blocks of ranks that lie on several hosts. */
struct locality placement_locality(const struct profile *profile, uint32_t rank);
