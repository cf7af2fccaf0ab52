#include "table/spread.h"

#include <math.h>

struct spread spread_unknown(void) {
    return (struct spread){NAN, NAN, NAN, NAN, .max_rank = PROFILE_NONE};
}

void spread_add(struct spread *spread, uint32_t rank, profile_number value) {
    if (!spread->ranks || value < spread->min)
        spread->min = value;

    if (!spread->ranks || value > spread->max) {
        spread->max = value;
        spread->max_rank = rank;
    }

    spread->sum = spread->ranks ? spread->sum + value : value;
    spread->avg = spread->sum / ++spread->ranks;
}

static struct spread spread_of_rank(const struct profile_cell *cell, uint32_t rank) {
    struct spread spread = spread_unknown();
    profile_number value = profile_cell_value(cell, rank);
    if (!isnan(value))
        spread_add(&spread, rank, value);
    return spread;
}

struct spread spread_of_cell(const struct profile_cell *cell, uint32_t rank) {
    if (!cell || !cell->ranks)
        return spread_unknown();
    if (rank != PROFILE_NONE)
        return spread_of_rank(cell, rank);

    return (struct spread){.min = cell->min,
                           .avg = cell->sum / cell->ranks,
                           .max = cell->max,
                           .sum = cell->sum,
                           .max_rank = cell->max_rank,
                           .ranks = cell->ranks};
}

static struct spread guess_among(const struct profile_cell *cell, const struct rank_set *ranks,
                                 uint32_t job_size) {
    struct spread all = spread_of_cell(cell, PROFILE_NONE);
    int extremes = rank_set_has(ranks, cell->min_rank) + rank_set_has(ranks, cell->max_rank);
    if (extremes == 2 && cell->ranks <= ranks->count)
        return all;
    if (extremes == 0 && cell->ranks + ranks->count <= job_size)
        return spread_unknown();

    uint32_t count = cell->ranks < ranks->count ? cell->ranks : ranks->count;
    return (struct spread){all.avg, all.avg, all.avg, all.avg * count, PROFILE_NONE, count};
}

struct spread spread_among(const struct profile_cell *cell, const struct rank_set *ranks,
                           uint32_t job_size) {
    struct spread spread = spread_unknown();
    if (!cell || !cell->ranks)
        return spread;
    if (!profile_cell_entries(cell))
        return guess_among(cell, ranks, job_size);

    for (uint32_t i = 0; i < profile_cell_entries(cell); i++) {
        struct rank_value entry = profile_cell_entry(cell, i);
        if (rank_set_has(ranks, entry.rank))
            spread_add(&spread, entry.rank, entry.value);
    }

    return spread;
}

struct spread spread_over(struct spread spread, uint32_t ranks) {
    if (spread.ranks && spread.ranks < ranks) {
        spread.avg = spread.sum / ranks;
        if (spread.min > 0)
            spread.min = 0;
    }
    return spread;
}

uint64_t spread_count(profile_number value) {
    if (!(value > 0))
        return 0;
    if (value >= (profile_number)UINT64_MAX)
        return UINT64_MAX;
    uint64_t whole = (uint64_t)value;
    return whole + (value - whole >= 0.5L);
}

profile_number spread_or_zero(profile_number value) { return isfinite(value) ? value : 0; }

struct spread spread_of_metric(const struct profile *profile, uint32_t node, const char *metric,
                               uint32_t rank) {
    return spread_of_cell(profile_find_cell(profile, node, profile_find_metric(profile, metric)),
                          rank);
}
