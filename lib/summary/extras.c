#include "summary/extras.h"

#include "base/nearest.h"
#include "cali/cali.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* In another tool's file, a column that ranktap does not know becomes a metric of the same name.
 * Returns that column, or NULL. */
static const struct profile_column *own_column(const struct profile *profile, const char *metric) {
    for (uint32_t i = 0; !profile->native && i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        if (strcmp(column->name, metric) == 0 && strcmp(column->metric, metric) == 0)
            return column;
    }
    return NULL;
}

const char *extra_plain_name(const struct profile *profile, const char *metric) {
    const struct profile_column *column = own_column(profile, metric);
    return column && *column->alias ? column->alias : metric;
}

struct extra extra_find(const struct profile *profile, const char *name) {
    struct extra extra = {.metric = profile_find_metric(profile, name)};
    for (uint32_t i = 0; extra.metric == PROFILE_NONE && i < profile->metrics.count; i++) {
        if (strcasecmp(profile->metrics.items[i].name, name) == 0)
            extra.metric = i;
    }

    if (extra.metric != PROFILE_NONE)
        extra.column = own_column(profile, profile->metrics.items[extra.metric].name);

    for (uint32_t i = 0; extra.metric == PROFILE_NONE && i < profile->columns.count; i++) {
        const struct profile_column *column = &profile->columns.items[i];
        if (strcasecmp(column->name, name) == 0 || strcasecmp(column->alias, name) == 0)
            extra = (struct extra){profile_find_metric(profile, column->metric), column};
    }

    return extra;
}

bool extra_check(const struct profile *profile, const char *name, struct error *error) {
    struct extra extra = extra_find(profile, name);
    if (extra.metric != PROFILE_NONE || (extra.column && profile->recipe))
        return true;

    struct nearest nearest = {.typed = name};
    for (uint32_t i = 0; i < profile->metrics.count; i++)
        nearest_offer(&nearest, profile->metrics.items[i].name);

    for (uint32_t i = 0; i < profile->columns.count; i++) {
        if (*profile->columns.items[i].alias)
            nearest_offer(&nearest, profile->columns.items[i].alias);
    }

    if (!nearest.best)
        return error_set(error, "it has no metric '%s', nor any other", name);

    return error_set(error, "it has no metric '%s'; the nearest is '%s', and --all lists them",
                     name, nearest.best);
}

static bool has_each_rank(struct extra extra) {
    return extra.column->statistic == PROFILE_EACH_RANK && extra.metric != PROFILE_NONE;
}

bool extra_is_single(const struct summary *summary, struct extra extra) {
    return summary->ranks == 1 || (extra.column && !has_each_rank(extra));
}

/* A column with a value for each rank has no statistic of its own, so it takes the one given. */
static profile_number column_value(const struct summary *summary, uint32_t node, struct extra extra,
                                   enum profile_statistic statistic) {
    struct profile_column column = *extra.column;
    if (has_each_rank(extra)) {
        column.statistic = statistic;
        column.type = PROFILE_DOUBLE;
    }

    profile_number value;
    bool known = false;
    if (summary->rank == PROFILE_NONE)
        known = profile_column_value(summary->profile, node, &column, extra.metric, &value);
    else if (column.statistic != PROFILE_VARIANCE)
        known = profile_rank_column_value(summary->profile, node, &column, extra.metric,
                                          summary->rank, &value);

    return known ? value : NAN;
}

profile_number extra_value(const struct summary *summary, uint32_t node, struct extra extra) {
    if (extra.column)
        return column_value(summary, node, extra, PROFILE_AVG);
    return summary_measured(summary, node, extra.metric).avg;
}

profile_number extra_max(const struct summary *summary, uint32_t node, struct extra extra) {
    if (extra_is_single(summary, extra))
        return NAN;
    if (extra.column)
        return column_value(summary, node, extra, PROFILE_MAX);
    return summary_measured(summary, node, extra.metric).max;
}
