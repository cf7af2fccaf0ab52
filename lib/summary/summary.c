#include "summary/summary.h"

#include "base/file.h"
#include "cali/cali.h"
#include "profile/stacks.h"
#include "summary/functions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct spread spread_in_view(const struct summary *summary,
                                    const struct profile_cell *cell) {
    if (summary->only.count)
        return spread_among(cell, &summary->only, summary->profile->size);
    return spread_of_cell(cell, summary->rank);
}

struct spread summary_measured(const struct summary *summary, uint32_t node, uint32_t metric) {
    return spread_in_view(summary, profile_find_cell(summary->profile, node, metric));
}

profile_number summary_total(const struct summary *summary, uint32_t node, const char *metric) {
    return spread_or_zero(
        summary_measured(summary, node, profile_find_metric(summary->profile, metric)).sum);
}

struct spread summary_spread(const struct summary *summary, uint32_t node, uint32_t metric) {
    return spread_over(summary_measured(summary, node, metric), summary->ranks);
}

uint32_t summary_entered(const struct summary *summary, uint32_t node) {
    const struct profile_node *at = &summary->profile->nodes.items[node];
    uint32_t most = 0;
    for (uint32_t i = 0; i < at->cells.count && most < summary->ranks; i++) {
        uint32_t ranks = spread_in_view(summary, &at->cells.items[i]).ranks;
        most = ranks > most ? ranks : most;
    }

    return most < summary->ranks ? most : summary->ranks;
}

bool summary_entered_by(const struct summary *summary, uint32_t node, uint32_t rank) {
    const struct profile_cell *cell =
        profile_find_cell(summary->profile, node, summary->time_metric);
    return cell && (cell->ranks >= summary->profile->size || cell->max_rank == rank ||
                    cell->min_rank == rank || spread_of_cell(cell, rank).ranks);
}

profile_number summary_elapsed_ns(const struct summary *summary) {
    return isnan(summary->time.max) ? summary->time.avg : summary->time.max;
}

static profile_number average_ns(const struct summary *summary, uint32_t node) {
    return spread_or_zero(summary_spread(summary, node, summary->time_metric).avg);
}

static bool is_outside_run(const struct profile *profile, uint32_t node) {
    return profile_is_mpi(profile, node) && profile_is_outside_run(profile->nodes.items[node].name);
}

profile_number summary_inside_run_ns(const struct summary *summary, uint32_t node) {
    return fmaxl(0, average_ns(summary, node) - summary->outside_run_ns[node]);
}

static profile_number children_inside_run_ns(const struct summary *summary, uint32_t parent) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    profile_number sum = 0;
    for (uint32_t node = nodes[parent].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling)
        sum += summary_inside_run_ns(summary, node);
    return sum;
}

double summary_share(const struct summary *summary, uint32_t node) {
    bool is_function = summary->profile->nodes.items[node].parent == summary->functions;
    profile_number whole = is_function ? summary->functions_ns : summary->tree_ns;
    if (!(whole > 0) || is_outside_run(summary->profile, node) ||
        !summary_measured(summary, node, summary->time_metric).ranks)
        return NAN;
    return (double)fminl(1, summary_inside_run_ns(summary, node) / whole);
}

bool summary_has_regions(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    for (uint32_t node = profile_walk(profile, PROFILE_ROOT, PROFILE_ROOT); node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (!profile_is_mpi(profile, node) && !stacks_is_code(&profile->nodes.items[node]))
            return true;
    }

    return false;
}

bool summary_has_rank(const struct summary *summary, uint32_t rank) {
    if (summary->only.count)
        return rank_set_has(&summary->only, rank);
    return summary->rank == PROFILE_NONE || summary->rank == rank;
}

bool summary_has_pair(const struct summary *summary, const struct profile_pair *pair) {
    if (summary->rank == PROFILE_NONE)
        return true;
    uint32_t block = summary->profile->pair_block > 1 ? summary->profile->pair_block : 1;
    return pair->from / block == summary->rank / block || pair->to / block == summary->rank / block;
}

/* Caliper's column of first-visit order, which reports show as the order of their rows. */
static bool is_node_order(const char *metric) {
    return path_has_suffix(metric, "#aggregate.slot") || strcmp(metric, "Node order") == 0;
}

bool summary_covers(const char *metric) {
    return is_node_order(metric) || strcmp(metric, METRIC_CALLS) == 0 ||
           strcmp(metric, METRIC_TIME) == 0 || strcmp(metric, METRIC_SELF) == 0 ||
           strcmp(metric, METRIC_COMPUTE) == 0 || traffic_covers(metric) ||
           strcmp(metric, METRIC_TIME_ERROR) == 0 || strcmp(metric, METRIC_OWN_COST) == 0 ||
           has_prefix(metric, WAITING_METRIC_PREFIX);
}

bool summary_is_estimate(const struct summary *summary, uint32_t node) {
    if (summary->error_metric != PROFILE_NONE)
        return summary_measured(summary, node, summary->error_metric).ranks > 0;

    return profile_is_mpi(summary->profile, node) &&
           summary_spread(summary, node, summary->calls_metric).max > PROFILE_CALLS_ALWAYS_TIMED &&
           profile_find_global(summary->profile, GLOBAL_TIME_PERIOD);
}

bool summary_self_is_estimate(const struct summary *summary, uint32_t node) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    if (summary->error_metric == PROFILE_NONE)
        return false;

    for (uint32_t child = nodes[node].first_child; child != PROFILE_NONE;
         child = nodes[child].next_sibling) {
        if (summary_is_estimate(summary, child))
            return true;
    }
    return summary_is_estimate(summary, node);
}

profile_number summary_error_ns(const struct summary *summary, uint32_t node) {
    if (summary->error_metric == PROFILE_NONE)
        return NAN;

    struct spread error = summary_measured(summary, node, summary->error_metric);
    return error.ranks ? error.max : NAN;
}

struct spread summary_own_cost(const struct summary *summary) {
    uint32_t metric = profile_find_metric(summary->profile, METRIC_OWN_COST);
    return summary_measured(summary, PROFILE_ROOT, metric);
}

struct rank_times {
    struct spread run, mpi, compute;
};

static struct rank_times rank_times(const struct summary *view) {
    const struct profile *profile = view->profile;
    struct rank_times times = {spread_unknown(), spread_unknown(), spread_unknown()};
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (!summary_has_rank(view, rank->rank))
            continue;

        spread_add(&times.run, rank->rank, rank->run_ns);
        if (rank->mpi_ns == PROFILE_UNMEASURED)
            continue;

        uint64_t mpi_ns = rank->mpi_ns < rank->run_ns ? rank->mpi_ns : rank->run_ns;
        spread_add(&times.mpi, rank->rank, mpi_ns);
        spread_add(&times.compute, rank->rank, rank->run_ns - mpi_ns);
    }

    if (times.mpi.ranks < times.run.ranks)
        times.mpi = times.compute = spread_unknown();
    return times;
}

/* Other tools' files state no run time, so it is the root's or that of the outermost regions. */
static struct spread time_of_tree(const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct spread time = summary_spread(summary, PROFILE_ROOT, summary->time_metric);
    if (!isnan(time.max))
        return time;

    /* With only MPI calls to add up, all of the program's own work would be left out. */
    if (time.ranks && !summary_has_regions(summary)) {
        time.avg = summary_inside_run_ns(summary, PROFILE_ROOT);
        time.sum = time.avg * summary->ranks;
        return time;
    }

    time = spread_unknown();
    for (uint32_t node = nodes[PROFILE_ROOT].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling) {
        struct spread part = summary_spread(summary, node, summary->time_metric);
        if (!part.ranks || is_outside_run(summary->profile, node))
            continue;

        if (time.ranks)
            part = (struct spread){.min = NAN,
                                   .avg = time.avg + part.avg,
                                   .max = NAN,
                                   .sum = time.sum + part.sum,
                                   .max_rank = PROFILE_NONE,
                                   .ranks = summary->ranks};
        time = part;
    }

    return time;
}

static void measure_run(struct summary *summary) {
    const struct profile *profile = summary->profile;
    for (uint32_t node = profile->nodes.count - 1; node > PROFILE_TABLES; node--) {
        if (is_outside_run(profile, node))
            summary->outside_run_ns[node] = average_ns(summary, node);
        summary->outside_run_ns[profile->nodes.items[node].parent] += summary->outside_run_ns[node];
    }

    struct rank_times times = rank_times(summary);
    summary->time = profile->ranks.count ? times.run : time_of_tree(summary);
    summary->mpi_time = times.mpi;
    summary->compute_time = times.compute;
    summary->efficiency = efficiency_of(profile);

    /* Regions may begin before MPI_Init, and threads overlap: then the whole grows to fit. */
    profile_number run_ns = spread_or_zero(summary->time.avg), in_functions_ns = NAN;
    if (summary->functions != PROFILE_NONE)
        in_functions_ns = children_inside_run_ns(summary, summary->functions);
    summary->tree_ns = fmaxl(run_ns, children_inside_run_ns(summary, PROFILE_ROOT));
    summary->functions_ns = fmaxl(run_ns, in_functions_ns);

    profile_number mpi_ns = profile->ranks.count ? times.mpi.avg : in_functions_ns;
    summary->mpi_share = run_ns > 0 && !isnan(mpi_ns) ? (double)fminl(1, mpi_ns / run_ns) : NAN;
}

static bool check_rank(const struct profile *profile, uint32_t rank, struct error *error) {
    if (rank >= profile->size)
        return error_set(error, "there is no rank %u: the last is %u", rank, profile->size - 1);
    if (profile->native &&
        !rank_times(&(struct summary){.profile = profile, .rank = rank}).run.ranks)
        return error_set(error, "rank %u is missing from this run", rank);

    const struct profile_cell *root = profile_ranks_of(profile, PROFILE_ROOT);
    if (!profile->native && profile->has_rank_values && !spread_of_cell(root, rank).ranks)
        return error_set(error, "rank %u is missing from this run", rank);

    if (profile->has_rank_values)
        return true;
    if (!profile->native)
        return error_set(error, "this file has only statistics across ranks, so one rank cannot "
                                "be shown");

    return error_set(error,
                     "each rank's values were not kept, as ranks x regions is over %d; "
                     "--format=json still has each rank's run time and MPI time",
                     PROFILE_RANK_VALUE_BUDGET);
}

bool summary_view(struct summary *summary, const struct profile *profile, uint32_t rank) {
    uint32_t present = profile->native ? profile->ranks.count : profile_ranks_present(profile);
    *summary = (struct summary){
        .profile = profile,
        .rank = rank,
        .ranks = rank == PROFILE_NONE ? present : 1,
        .calls_metric = profile_find_metric(profile, METRIC_CALLS),
        .time_metric = profile_find_metric(profile, METRIC_TIME),
        .self_metric = profile_find_metric(profile, METRIC_SELF),
        .error_metric = profile_find_metric(profile, METRIC_TIME_ERROR),
        .compute_metric = profile_find_metric(profile, METRIC_COMPUTE),
        .functions = profile_find_table(profile, TABLE_FUNCTIONS),
        .outside_run_ns = calloc(profile->nodes.count, sizeof(profile_number)),
    };

    if (!summary->outside_run_ns || !traffic_index_build(&summary->traffic, profile, rank)) {
        summary_free(summary);
        return false;
    }

    measure_run(summary);
    return true;
}

bool summary_view_of_ranks(struct summary *summary, const struct profile *profile,
                           const struct rank_set *ranks) {
    if (!summary_view(summary, profile, PROFILE_NONE))
        return false;

    rank_set_add_all(&summary->only, ranks);
    summary->ranks = ranks->count;
    memset(summary->outside_run_ns, 0, profile->nodes.count * sizeof *summary->outside_run_ns);
    measure_run(summary);
    return !summary->only.failed;
}

bool summary_build(struct summary *summary, struct profile *profile, uint32_t rank,
                   struct error *error) {
    if (rank != PROFILE_NONE && !check_rank(profile, rank, error))
        return false;

    functions_add_table(profile);
    if (profile->failed || !summary_view(summary, profile, rank))
        return error_set(error, "out of memory");
    return true;
}

void summary_free(struct summary *summary) {
    free(summary->outside_run_ns);
    rank_set_free(&summary->only);
    traffic_index_free(&summary->traffic);
    *summary = (struct summary){0};
}
