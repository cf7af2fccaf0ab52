/* The parts of a text report in Caliper's layout, which users' scripts parse. These compute with
 * floating point: a caller inside a program restores its flags. */
#pragma once

#include "profile/profile.h"
#include "spec/spec.h"
#include "table/spread.h"
#include "table/table.h"

/* The options that all such reports have. */
struct caliper_layout {
    bool metadata;             /* The globals come first. */
    bool one_rank;             /* The headings of aggregate_across_ranks=false. */
    unsigned max_column_width; /* 0: the default. */
};

struct caliper_layout caliper_layout_of(const struct spec_channel *channel);

/* Adds the globals, if the layout has them. */
void caliper_add_metadata(const struct profile *profile, const struct caliper_layout *layout,
                          struct text *text);

struct table caliper_table_begin(const struct caliper_layout *layout);
void caliper_table_add_columns(struct table *table, const char *const *headings, size_t count);

/* Each of these adds a cell. It stays empty for a number that is not finite. */
void caliper_table_add_name(struct table *table, uint32_t level, const char *name);
void caliper_table_add_number(struct table *table, int decimals, profile_number value);
void caliper_table_add_count(struct table *table, profile_number count);
void caliper_table_add_seconds(struct table *table, profile_number ns);
void caliper_table_add_percent(struct table *table, profile_number part, profile_number whole);

/* As in Caliper, these statistics cover only the ranks that entered the node. */
struct spread caliper_spread_at(const struct profile *profile, uint32_t node, const char *metric);
