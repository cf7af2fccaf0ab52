/* The metrics that --metric=NAME adds to a report. */
#pragma once

#include "summary/summary.h"

/* A metric, or one of the profile's columns, which is one statistic of a metric. */
struct extra {
    uint32_t metric;                     /* PROFILE_NONE if the profile has no such name. */
    const struct profile_column *column; /* NULL if the name is the metric's own. */
};

/* Matches a metric's name, then a column's name or alias, ignoring letter case. */
struct extra extra_find(const struct profile *profile, const char *name);
/* The error names the nearest metric. */
bool extra_check(const struct profile *profile, const char *name, struct error *error) MUST_CHECK;
/* The column's value in its own unit, or else the metric's average; NaN if there is none. */
profile_number extra_value(const struct summary *summary, uint32_t node, struct extra extra);
/* Whether it has one value at a node, rather than an average and a maximum over ranks. */
bool extra_is_single(const struct summary *summary, struct extra extra);
/* That maximum, in the unit of extra_value; NaN if there is none. */
profile_number extra_max(const struct summary *summary, uint32_t node, struct extra extra);
/* The name to offer for a metric: the alias of Caliper's column, where it is one. */
const char *extra_plain_name(const struct profile *profile, const char *metric);
