#include "summary/functions.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One rank's value at one call of a function in the tree. */
struct rank_term {
    uint32_t row;
    struct rank_value sample;
};

static int compare_terms(const void *left_item, const void *right_item) {
    const struct rank_term *left = left_item, *right = right_item;
    return left->row != right->row ? COMPARE(left->row, right->row)
                                   : COMPARE(left->sample.rank, right->sample.rank);
}

/* The extremes of a sum do not follow from those of its terms. */
static void add_statistics(struct profile_cell *total, const struct profile_cell *cell) {
    if (!total)
        return;

    if (!total->ranks) {
        total->min = cell->min;
        total->max = cell->max;
        total->min_rank = cell->min_rank;
        total->max_rank = cell->max_rank;
        total->sum = cell->sum;
    } else {
        total->min = total->max = NAN;
        total->min_rank = total->max_rank = PROFILE_NONE;
        total->sum += cell->sum;
    }

    if (cell->ranks > total->ranks)
        total->ranks = cell->ranks;
}

static void total_metric(struct profile *profile, uint32_t metric) {
    ARRAY(struct rank_term) terms = {0};
    for (uint32_t node = profile_walk(profile, PROFILE_ROOT, PROFILE_ROOT); node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (!profile_is_mpi(profile, node))
            continue;

        uint32_t row = profile_node(profile, profile_table(profile, TABLE_FUNCTIONS), ATTRIBUTE_MPI,
                                    profile->nodes.items[node].name);
        const struct profile_cell *cell = profile_find_cell(profile, node, metric);
        if (!cell || row == PROFILE_NONE)
            continue;
        if (!profile->has_rank_values)
            add_statistics(profile_cell(profile, row, metric), cell);

        for (uint32_t i = 0; profile->has_rank_values && i < profile_cell_entries(cell); i++) {
            struct rank_term *term = ARRAY_ADD(terms);
            if (term)
                *term = (struct rank_term){row, profile_cell_entry(cell, i)};
            else
                profile->failed = true;
        }
    }

    ARRAY_SORT(terms, compare_terms);
    profile_number sum = 0;
    for (uint32_t i = 0; i < terms.count; i++) {
        const struct rank_term *term = &terms.items[i];
        sum += term->sample.value;
        if (i + 1 == terms.count || compare_terms(term, term + 1) != 0) {
            profile_add_value(profile, term->row, metric, term->sample.rank, sum);
            sum = 0;
        }
    }

    free(terms.items);
}

void functions_add_table(struct profile *profile) {
    if (profile_find_table(profile, TABLE_FUNCTIONS) != PROFILE_NONE)
        return;
    total_metric(profile, profile_find_metric(profile, METRIC_CALLS));
    total_metric(profile, profile_find_metric(profile, METRIC_TIME));
}

enum function_role functions_role(const char *name) {
    static const char *const patterns[ROLE_LOCAL] = {
        [ROLE_COLLECTIVE] = "MPI_@(Barrier|Bcast|Reduce?(_scatter?(_block))|Allreduce|Scan|Exscan|"
                            "@(Gather|Scatter|@(A|Neighbor_a)ll@(gather|toall))?([vw]))?(_c)",
        [ROLE_BLOCKING] = "MPI_@(Send|[SR]send|Recv|Mrecv|Sendrecv?(_replace)|Probe|Mprobe|"
                          "Wait?(all|any|some))?(_c)",
        [ROLE_SYNCHRONISING] =
            "MPI_@(Win_@(fence|start|complete|wait|?(un)lock*|flush*|create*|allocate*|free)|"
            "Comm_@(dup*|split*|create?(_group|_from_group)|accept|connect|spawn*|disconnect)|"
            "Intercomm_*|Cart_@(create|sub)|@(Graph|Dist_graph)_create*|Buffer_detach*)",
        [ROLE_POSTING] = "MPI_@(I?([bsr])send|Bsend|I?(m)recv|Isendrecv*|Start?(all))?(_c)",
        [ROLE_POLLING] =
            "MPI_@(Test?(all|any|some)|I?(m)probe|Win_test|Parrived|Request_get_status*)",
        [ROLE_FILE] = "MPI_File_*",
    };
    if (profile_is_outside_run(name))
        return ROLE_OUTSIDE_RUN;

    enum function_role role = ROLE_COLLECTIVE;
    while (role < ROLE_LOCAL && fnmatch(patterns[role], name, FNM_EXTMATCH) != 0)
        role++;
    return role;
}

bool functions_is_atomic(const char *name) {
    return strcmp(name, "MPI_Fetch_and_op") == 0 || strcmp(name, "MPI_Compare_and_swap") == 0;
}
