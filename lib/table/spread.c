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
