#include "report/derived/extras.h"

#include "base/nearest.h"
#include "profile/cali.h"

#include <math.h>
#include <strings.h>

struct extra extra_find(const struct profile *profile, const char *name) {
    struct extra extra = {.metric = profile_find_metric(profile, name)};
    for (uint32_t i = 0; extra.metric == PROFILE_NONE && i < profile->metrics.count; i++) {
        if (strcasecmp(profile->metrics.items[i].name, name) == 0)
            extra.metric = i;
    }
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
    if (!nearest.best)
        return error_set(error, "it has no metric '%s', nor any other", name);
    return error_set(error, "it has no metric '%s'; the nearest is '%s', and --all lists them",
                     name, nearest.best);
}

profile_number extra_value(const struct summary *summary, uint32_t node, struct extra extra) {
    const struct profile *profile = summary->profile;
    if (!extra.column)
        return summary_measured(summary, node, extra.metric).avg;
    profile_number value;
    bool known =
        summary->rank == PROFILE_NONE
            ? cali_column_value(profile, node, extra.column, extra.metric, &value)
            : extra.column->statistic != PROFILE_VARIANCE &&
                  cali_rank_value(profile, node, extra.column, extra.metric, summary->rank, &value);
    return known ? value : NAN;
}
