/* Building and reading a profile; model.h has its types, and cell.h the functions for its values.
 * Not thread-safe.
 *
 * A profile owns its strings, which are valid UTF-8. When memory runs out `failed` is set and the
 * change is dropped; functions accept the PROFILE_NONE that results, so callers check once. */
#pragma once

#include "profile/cell.h"
#include "profile/compact.h"
#include "profile/model.h"

/* An empty, complete profile of one rank, or NULL. */
struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* The profile's own cleaned copy of a string. Equal strings share one address. */
const char *profile_string(struct profile *profile, const char *string);

/* These add what is not there yet. Nodes are told apart by name alone, as readers do. */
uint32_t profile_metric(struct profile *profile, const char *name, const char *unit);
uint32_t profile_node(struct profile *profile, uint32_t parent, const char *attribute,
                      const char *name);
uint32_t profile_table(struct profile *profile, const char *name);

/* These return PROFILE_NONE or NULL for what is absent, and accept PROFILE_NONE. */
uint32_t profile_find_metric(const struct profile *profile, const char *name);
uint32_t profile_find_node(const struct profile *profile, uint32_t parent, const char *name);
uint32_t profile_find_table(const struct profile *profile, const char *name);
const struct profile_global *profile_find_global(const struct profile *profile, const char *name);
/* Its value, or "" if there is none. */
const char *profile_global_text(const struct profile *profile, const char *name);

/* The node after `node` in a parents-first walk of the tree under `top`, or PROFILE_NONE. */
uint32_t profile_walk(const struct profile *profile, uint32_t top, uint32_t node);
bool profile_is_mpi(const struct profile *profile, uint32_t node);
/* Whether that function starts or ends MPI, and so lies outside the run time. */
bool profile_is_outside_run(const char *function);
bool profile_is_others(const struct profile *profile, uint32_t node);
/* Ranks with data, which averages divide by. */
uint32_t profile_ranks_present(const struct profile *profile);

/* These copy their argument. A global replaces, and a column yields to, one of the same name. */
void profile_set_global(struct profile *profile, const struct profile_global *global);
void profile_set_text(struct profile *profile, const char *name, const char *value);
void profile_set_integer(struct profile *profile, const char *name, enum profile_type type,
                         uint64_t value);
void profile_add_column(struct profile *profile, const struct profile_column *column);
void profile_add_rank(struct profile *profile, const struct profile_rank *rank);
void profile_add_position(struct profile *profile, const struct profile_position *position);
void profile_add_pair(struct profile *profile, const struct profile_pair *pair);
void profile_add_warning(struct profile *profile, const struct profile_warning *warning);
/* A rank's fact replaces its earlier one of that name. Finding returns NULL for none. */
void profile_set_rank_fact(struct profile *profile, uint32_t rank, const char *name,
                           const char *value);
const char *profile_rank_fact(const struct profile *profile, uint32_t rank, const char *name);
/* Leaves out new texts past PROFILE_FACT_BYTES. */
void profile_merge_rank_facts(struct profile *into, const struct profile *from);
/* `into` must have none, and `from` is left with none. */
void profile_move_rank_facts(struct profile *into, struct profile *from);
/* The warning as users read it, with the ranks that raised it. */
void profile_describe_warning(const struct profile_warning *warning, struct text *text);

/* Adds the ranks of `from`, which must not be in `into` already, matching nodes by path.
 * The profile with the lowest ranks should be `into`: its globals and node order win.
 * This and profile_finish may renumber the nodes and metrics of `into`, and move its strings. */
void profile_merge(struct profile *into, const struct profile *from);
/* Sorts ranks, their values and pairs, and applies the budgets. profile_merge leaves that to the
 * end, so that merging many profiles takes linear time. */
void profile_finish(struct profile *profile);

/* The cell whose ranks get a record each, or NULL. */
const struct profile_cell *profile_ranks_of(const struct profile *profile, uint32_t node);
/* What a column shows for a node, if anything. `metric` is the number of the column's metric. */
bool profile_column_value(const struct profile *profile, uint32_t node,
                          const struct profile_column *column, uint32_t metric,
                          profile_number *value);
/* The same for one rank's value, in a profile with a record per rank. */
bool profile_rank_column_value(const struct profile *profile, uint32_t node,
                               const struct profile_column *column, uint32_t metric, uint32_t rank,
                               profile_number *value);
