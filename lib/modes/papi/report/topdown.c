#include "modes/papi/report/topdown.h"

#include "profile/shares.h"

/* A smaller loss is found in well-tuned code too. */
static const double notable_loss = 0.2;

/* clang-format off */
static const struct {
    const char *verdict, *advice;
} readings[TOPDOWN_PARTS] = {
    [TOPDOWN_RETIRING] = {"retiring", "The core is kept busy, so only fewer instructions will help: check that the loops are vectorised"},
    [TOPDOWN_BAD_SPEC] = {"bad speculation", "Work is started and thrown away: make the branches of the inner loops predictable, or remove them"},
    [TOPDOWN_FE_BOUND] = {"frontend bound", "The core waits for instructions: shrink the hot code with less inlining and unrolling, or build with profile-guided optimisation"},
    [TOPDOWN_BE_BOUND] = {"backend bound", "The core waits for data or for its arithmetic units: improve locality first; where the CPU has a level 2, topdown.all tells which"},
    [TOPDOWN_SMT_CONTENTION] = {"SMT contention", "The core's other hardware thread takes the slots: try one rank or thread a core"},
    [TOPDOWN_HEAVY_OPS] = {"heavy operations", "Many instructions take several steps or microcode: look for denormal numbers, gathers and string instructions"},
    [TOPDOWN_BR_MISPRED] = {"branch mispredicts", "Branches are guessed wrong: sort or split the data so that they go one way, or replace them with arithmetic"},
    [TOPDOWN_MACHINE_CLEARS] = {"machine clears", "The pipeline is flushed: look for threads that write to one cache line"},
    [TOPDOWN_FETCH_LAT] = {"fetch latency", "Instructions miss the cache or the TLB: build with profile-guided and link-time optimisation, and make fewer indirect calls"},
    [TOPDOWN_FETCH_BW] = {"fetch bandwidth", "Instructions are decoded too slowly: unroll less, so that the hot loops fit the decoded-instruction cache"},
    [TOPDOWN_MEM_BOUND] = {"memory bound", "The core waits for data: walk arrays in storage order, and block or fuse loops to reuse what is in the cache"},
    [TOPDOWN_CORE_BOUND] = {"core bound", "The core waits for its arithmetic units: break chains of dependent operations, hoist divisions, and vectorise"},
    [TOPDOWN_L1_BOUND] = {"memory bound (L1)", "Loads stall although they hit the first cache: look for TLB misses, split loads and loads just after stores"},
    [TOPDOWN_L2_BOUND] = {"memory bound (L2)", "Loads wait for the second cache: block loops to fit the first"},
    [TOPDOWN_L3_BOUND] = {"memory bound (L3)", "Loads wait for the shared cache: block loops to fit a core's own, and share less data between threads"},
    [TOPDOWN_DRAM_BOUND] = {"memory bound (DRAM)", "Loads wait for main memory: fuse or block loops, use smaller types, and touch data first on the NUMA node that uses it"},
    [TOPDOWN_STORE_BOUND] = {"memory bound (stores)", "Stores queue up: write arrays in storage order, and keep threads off each other's cache lines"},
};
/* clang-format on */

/* `parent` is TOPDOWN_PARTS for level 1, and so is the result if no child has a share. */
static enum topdown_part largest_loss(const double *shares, enum topdown_part parent) {
    enum topdown_part largest = TOPDOWN_PARTS;
    for (enum topdown_part part = TOPDOWN_RETIRING + 1; part < TOPDOWN_PARTS; part++) {
        if (topdown_parts[part].parent == parent &&
            shares[part] > (largest == TOPDOWN_PARTS ? 0 : shares[largest]))
            largest = part;
    }

    return largest;
}

static enum topdown_part find_bottleneck(const double *shares) {
    enum topdown_part part = largest_loss(shares, TOPDOWN_PARTS);
    if (part == TOPDOWN_PARTS || shares[part] < notable_loss)
        return shares[TOPDOWN_HEAVY_OPS] >= notable_loss ? TOPDOWN_HEAVY_OPS : TOPDOWN_RETIRING;

    /* Some recipes have only part of level 3, whose largest may then explain little. */
    for (enum topdown_part child; (child = largest_loss(shares, part)) != TOPDOWN_PARTS &&
                                  shares[child] >= 0.4 * shares[part];)
        part = child;

    return part;
}

bool topdown_at(struct topdown *topdown, const struct summary *summary, uint32_t node, bool self) {
    topdown->slots = shares_at(summary->profile, node, summary->rank, self, topdown->shares);
    topdown->bottleneck = find_bottleneck(topdown->shares);
    topdown->verdict = readings[topdown->bottleneck].verdict;
    topdown->advice = readings[topdown->bottleneck].advice;
    return topdown->slots > 0;
}
