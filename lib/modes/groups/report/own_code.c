#include "modes/groups/report/own_code.h"

#include "profile/stacks.h"
#include "summary/functions.h"
#include "table/spread.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_SAMPLES = 4, /* With fewer, the others may have run it and been missed by chance. */
    LEAST_CALLS = 3,
};

static const double LEAST_SHARE = 0.02;

struct sides {
    const struct profile *profile;
    const struct rank_set *ranks, *others;
    profile_number sample_ns; /* What one sample stands for. */
};

static profile_number sum_among(const struct profile *profile, uint32_t row, const char *metric,
                                const struct rank_set *ranks) {
    const struct profile_cell *cell =
        profile_find_cell(profile, row, profile_find_metric(profile, metric));
    return spread_or_zero(spread_among(cell, ranks, profile->size).sum);
}

static profile_number sampled_among(const struct profile *profile, uint32_t row,
                                    const struct rank_set *ranks) {
    return sum_among(profile, row, METRIC_SAMPLED_WORK, ranks) +
           sum_among(profile, row, METRIC_SAMPLED_MPI, ranks);
}

/* All the others together must have next to nothing of one rank's time. */
static bool is_own(const struct sides *sides, uint32_t row, profile_number sum_ns) {
    return sum_ns >= LEAST_SAMPLES * sides->sample_ns &&
           sampled_among(sides->profile, row, sides->others) <=
               LEAST_SHARE * sum_ns / sides->ranks->count;
}

static profile_number work_at(const struct sides *sides, uint32_t row) {
    return sum_among(sides->profile, row, METRIC_SAMPLED_WORK, sides->ranks) / sides->ranks->count;
}

static profile_number work_on_own_lines(const struct sides *sides, uint32_t function) {
    const struct profile_node *nodes = sides->profile->nodes.items;
    profile_number ns = 0;
    for (uint32_t row = nodes[function].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (stacks_is_line(&nodes[row]) &&
            is_own(sides, row, sampled_among(sides->profile, row, sides->ranks)))
            ns += work_at(sides, row);
    }

    return ns;
}

/* Goes down through the rows that both sides have, and stops at those that are this side's. */
static void read_stacks(struct own_code *own, const struct sides *sides, uint32_t table,
                        bool *is_shared) {
    const struct profile *profile = sides->profile;
    profile_number all_ns = sampled_among(profile, table, sides->ranks), most_ns = 0;
    own->work_ns = work_at(sides, table);
    is_shared[table] = true;

    for (uint32_t row = table + 1; row < profile->nodes.count; row++) {
        const struct profile_node *node = &profile->nodes.items[row];
        if (!is_shared[node->parent] || stacks_is_line(node) || profile_is_others(profile, row))
            continue;

        profile_number ns = sampled_among(profile, row, sides->ranks);
        if (ns < LEAST_SHARE * own->work_ns * sides->ranks->count || !(ns > 0))
            continue;

        is_shared[row] = !is_own(sides, row, ns);
        if (is_shared[row]) {
            own->lines_ns = fmaxl(own->lines_ns, work_on_own_lines(sides, row));
            continue;
        }

        /* A function that only waits names the ranks only if they do little else. */
        profile_number work_ns = work_at(sides, row);
        profile_number weight_ns = work_ns + LEAST_SHARE * ns / sides->ranks->count;
        own->own_ns += work_ns;
        if (weight_ns > most_ns && ns > LEAST_SHARE * all_ns) {
            most_ns = weight_ns;
            own->main_row = row;
        }
    }
}

/* The row of the MPI function that a row of TABLE_CALLSITES is beneath, or PROFILE_NONE. */
static uint32_t call_of(const struct profile *profile, uint32_t site) {
    while (site != PROFILE_NONE && !profile_is_mpi(profile, site))
        site = profile->nodes.items[site].parent;
    return site;
}

static enum function_role role_of(const struct profile *profile, uint32_t site) {
    uint32_t call = call_of(profile, site);
    return call == PROFILE_NONE ? ROLE_LOCAL : functions_role(profile->nodes.items[call].name);
}

static bool involves_others(enum function_role role) {
    return role != ROLE_LOCAL && role != ROLE_OUTSIDE_RUN && role != ROLE_FILE;
}

bool own_code_site_matters(const struct profile *profile, uint32_t site) {
    const struct profile_cell *calls =
        profile_find_cell(profile, site, profile_find_metric(profile, METRIC_CALLS));
    return calls && calls->max >= LEAST_CALLS && involves_others(role_of(profile, site));
}

static void read_sites(struct own_code *own, const struct sides *sides) {
    const struct profile *profile = sides->profile;
    uint32_t table = profile_find_table(profile, TABLE_CALLSITES);
    profile_number all_ns = 0, own_ns = 0;

    for (uint32_t site = table; site != PROFILE_NONE; site = profile_walk(profile, table, site)) {
        profile_number ns = sum_among(profile, site, METRIC_TIME, sides->ranks);
        if (!(ns > 0) || !involves_others(role_of(profile, site)))
            continue;

        all_ns += ns;
        if (!own_code_site_matters(profile, site) ||
            sum_among(profile, site, METRIC_CALLS, sides->others) > 0)
            continue;

        own_ns += ns;
        own->has_sites = true;
        own->has_collectives |= role_of(profile, site) == ROLE_COLLECTIVE;
        own->hands_out |= sum_among(profile, site, METRIC_SITE_SENT, sides->ranks) > 0 &&
                          !(sum_among(profile, site, METRIC_SITE_RECEIVED, sides->ranks) > 0);
    }

    own->mpi_share = all_ns > 0 ? (double)(own_ns / all_ns) : 0;
}

struct own_code own_code_of(const struct profile *profile, const struct rank_set *ranks,
                            const struct rank_set *others, bool *failed) {
    uint32_t samples = profile_find_table(profile, TABLE_SAMPLED);
    uint32_t stacks = profile_find_table(profile, TABLE_USER_STACKS);
    struct sides sides = {profile, ranks, others,
                          sum_among(profile, samples, METRIC_SAMPLE_WEIGHT, ranks) / ranks->count};
    struct own_code own = {.main_row = PROFILE_NONE};

    read_sites(&own, &sides);
    if (stacks == PROFILE_NONE)
        return own;

    bool *is_shared = calloc(profile->nodes.count, sizeof *is_shared);
    *failed |= !is_shared;
    if (is_shared)
        read_stacks(&own, &sides, stacks, is_shared);

    free(is_shared);
    return own;
}
