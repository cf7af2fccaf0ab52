/* The values that Caliper's columns show. */
#include "profile/profile.h"

#include "profile/shares.h"

#include <math.h>
#include <string.h>

static const struct profile_cell *cell_of(const struct profile *profile, uint32_t node,
                                          const struct profile_column *column, uint32_t metric) {
    /* The record without a path holds the time outside all regions, even in inclusive columns. */
    if (node == PROFILE_ROOT && strcmp(column->metric, METRIC_TIME) == 0)
        metric = profile_find_metric(profile, METRIC_SELF);
    const struct profile_cell *cell = profile_find_cell(profile, node, metric);
    return cell && cell->ranks ? cell : NULL;
}

static profile_number in_unit(const struct profile_column *column, profile_number value) {
    profile_number divisor = 1;
    for (uint32_t i = 0; i < column->decimals; i++)
        divisor *= 10;
    value /= column->statistic == PROFILE_VARIANCE ? divisor * divisor : divisor;
    return column->type == PROFILE_DOUBLE ? value : truncl(value);
}

static bool share_value(const struct profile *profile, uint32_t node,
                        const struct profile_column *column, uint32_t rank, profile_number *value) {
    *value = in_unit(column, shares_percent(profile, node, rank, shares_part(column->metric)));
    return !isnan(*value);
}

static bool is_share(const struct profile *profile, const struct profile_column *column) {
    return profile->recipe && shares_part(column->metric) != TOPDOWN_PARTS;
}

const struct profile_cell *profile_ranks_of(const struct profile *profile, uint32_t node) {
    const struct profile_cell *time =
        profile_find_cell(profile, node, profile_find_metric(profile, METRIC_TIME));
    const struct profile_node *owner = profile_expand(profile, node);
    return time || !owner->cells.count ? time : &owner->cells.items[0];
}

bool profile_column_value(const struct profile *profile, uint32_t node,
                          const struct profile_column *column, uint32_t metric,
                          profile_number *value) {
    if (column->statistic == PROFILE_ORDER) {
        *value = node == PROFILE_ROOT ? 0 : node - 1;
        return true;
    }

    if (is_share(profile, column))
        return share_value(profile, node, column, PROFILE_NONE, value);

    const struct profile_cell *cell = cell_of(profile, node, column, metric);
    if (!cell || column->statistic > PROFILE_VARIANCE)
        return false;

    const profile_number statistics[] = {[PROFILE_MIN] = cell->min,
                                         [PROFILE_MAX] = cell->max,
                                         [PROFILE_AVG] = cell->sum / cell->ranks,
                                         [PROFILE_SUM] = cell->sum,
                                         [PROFILE_VARIANCE] = cell->deviation / cell->ranks};

    *value = in_unit(column, statistics[column->statistic]);
    return !isnan(*value);
}

bool profile_rank_column_value(const struct profile *profile, uint32_t node,
                               const struct profile_column *column, uint32_t metric, uint32_t rank,
                               profile_number *value) {
    if (column->statistic == PROFILE_ORDER)
        return profile_column_value(profile, node, column, metric, value);
    if (is_share(profile, column))
        return share_value(profile, node, column, rank, value);

    const struct profile_cell *cell = cell_of(profile, node, column, metric);
    profile_number own = cell ? profile_cell_value(cell, rank) : NAN;
    if (isnan(own))
        return false;

    *value = in_unit(column, own);
    return true;
}
