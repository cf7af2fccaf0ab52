#include "modes/placement/report/placement.h"

#include "modes/placement/names.h"

#include <stdlib.h>

static void take_fact(const char **kept, const struct profile *profile, uint32_t rank,
                      const char *name) {
    const char *value = **kept ? NULL : profile_rank_fact(profile, rank, name);
    if (value)
        *kept = value;
}

static bool add_rank(struct placement *placement, struct map *hosts, const struct profile *profile,
                     const struct profile_rank *rank) {
    const char *cpus = profile_rank_fact(profile, rank->rank, FACT_CPUS);
    if (!cpus)
        return true;

    uint32_t number = map_find(hosts, (uintptr_t)rank->host); /* One address for each name. */
    if (number == MAP_NONE) {
        number = placement->hosts.count;
        if (!ARRAY_ADD(placement->hosts) || !map_add(hosts, (uintptr_t)rank->host, number))
            return false;
        placement->hosts.items[number] = (struct placement_host){rank->host, "", "", "", 0, 0};
    }

    struct placement_rank *added = ARRAY_ADD(placement->ranks);
    if (!added)
        return false;

    *added = (struct placement_rank){rank->rank, number, cpus,
                                     profile_rank_fact(profile, rank->rank, FACT_THREADS)};

    struct placement_host *host = &placement->hosts.items[number];
    host->count++;
    take_fact(&host->cores, profile, rank->rank, FACT_CORES);
    take_fact(&host->numa_nodes, profile, rank->rank, FACT_NUMA_NODES);
    take_fact(&host->packages, profile, rank->rank, FACT_PACKAGES);
    return true;
}

static int compare_by_host(const void *left, const void *right) {
    const struct placement_rank *a = left, *b = right;
    return a->host != b->host ? COMPARE(a->host, b->host) : COMPARE(a->rank, b->rank);
}

bool placement_list(struct placement *placement, const struct profile *profile) {
    struct map hosts = {0};
    bool done = true;
    *placement = (struct placement){0};

    for (uint32_t i = 0; done && i < profile->ranks.count; i++)
        done = add_rank(placement, &hosts, profile, &profile->ranks.items[i]);

    map_free(&hosts);
    ARRAY_SORT(placement->ranks, compare_by_host);

    for (uint32_t i = 1; i < placement->hosts.count; i++) {
        const struct placement_host *previous = &placement->hosts.items[i - 1];
        placement->hosts.items[i].first = previous->first + previous->count;
    }

    return done;
}

void placement_free(struct placement *placement) {
    for (uint32_t i = 0; i < placement->problems.count; i++) {
        rank_set_free(&placement->problems.items[i].ranks);
        text_free(&placement->problems.items[i].text);
    }

    free(placement->problems.items);
    free(placement->ranks.items);
    free(placement->hosts.items);
    *placement = (struct placement){0};
}

uint64_t placement_threads(const struct placement_rank *rank) {
    const char *rest = rank->threads ? rank->threads : "";
    struct cpus cpus;
    uint64_t total = 0;
    for (uint32_t count; cpus_parse_numbered(&cpus, &count, &rest);)
        total += count;
    return total;
}

uint32_t placement_count(const char *objects) {
    uint32_t count = 0;
    for (; *objects; objects++)
        count += *objects == '=';
    return count;
}

struct cpus placement_touched(const char *objects, const struct cpus *cpus) {
    struct cpus touched = {0}, held;
    for (uint32_t number; cpus_parse_numbered(&held, &number, &objects);) {
        for (size_t i = 0; i < COUNT_OF(held.words); i++) {
            if (held.words[i] & cpus->words[i])
                cpus_add(&touched, number);
        }
    }

    return touched;
}

/* Maps each block of the matrix to one of its ranks. False if a block lies on several hosts. */
static bool index_blocks(const struct profile *profile, struct map *blocks) {
    const struct profile_rank *ranks = profile->ranks.items;
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        uint32_t block = ranks[i].rank / profile->pair_block, known = map_find(blocks, block);
        if (known == MAP_NONE ? !map_add(blocks, block, i) : ranks[known].host != ranks[i].host)
            return false;
    }

    return true;
}

struct locality placement_locality(const struct profile *profile, uint32_t rank) {
    struct map blocks = {0};
    struct locality locality = {.known = profile->pairs.count &&
                                         (rank == PROFILE_NONE || profile->pair_block == 1) &&
                                         index_blocks(profile, &blocks)};

    for (uint32_t i = 0; locality.known && i < profile->pairs.count; i++) {
        const struct profile_pair *pair = &profile->pairs.items[i];
        uint32_t from = map_find(&blocks, pair->from / profile->pair_block);
        uint32_t to = map_find(&blocks, pair->to / profile->pair_block);

        locality.known = from != MAP_NONE && to != MAP_NONE;
        if (!locality.known || (rank != PROFILE_NONE && pair->from != rank))
            continue;

        bool within = profile->ranks.items[from].host == profile->ranks.items[to].host;
        struct locality_total *total = within ? &locality.within : &locality.between;
        total->messages += pair->messages;
        total->bytes += pair->bytes;
    }

    map_free(&blocks);
    return locality;
}
