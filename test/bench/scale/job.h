/* A large job whose ranks are copies of one. That one is taken from a real profile, or is made up
 * as a stencil code under spot(profile.mpi,comm.stats), with placement. */
#pragma once

#include "profile/profile.h"

/* A name that is a rank's own ends in this mark and the rank. */
#define OWN "@0"

enum { RANKS_ON_A_HOST = 64 };

/* What each rank has under names that no other rank uses. */
enum {
    OWN_REGIONS = 1, /* All but the outermost few. */
    OWN_ROWS = 2,    /* 500 call-stack frames and 100 rows of a table. */
    OWN_METRICS = 4, /* One with a value in every region, and its column. */
    OWN_TEXTS = 8,   /* A host, a CPU set, 500 bytes of settings, a fact, a global, warnings. */
    OWN_EVERYTHING = 15,
};

struct job {
    uint32_t size;
    const struct profile *recorded; /* If it is NULL, a rank of `nodes` nodes is made up. */
    uint32_t nodes;
    unsigned own;
    uint32_t seed;   /* Of the times. */
    bool times_only; /* Without comm.stats. */
};

static inline uint64_t some_ns(uint32_t seed) { return 100000 + hash_string(seed, "") % 100000000; }

/* What rank 0 holds before it merges. */
struct profile *job_first_rank(const struct job *job);
/* What rank `by` would hold if it had merged as many ranks as `held` has, which began at 0:
 * the same with all rank numbers and own names moved up, and with other times. */
struct profile *job_move(const struct job *job, const struct profile *held, uint32_t by);
