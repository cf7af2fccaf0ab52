#include "modes/openmp/report/parallel_regions.h"

#include <math.h>

static int compare_regions(const void *left_item, const void *right_item) {
    const struct parallel_region *left = left_item, *right = right_item;
    if (left->times.time != right->times.time)
        return COMPARE(right->times.time, left->times.time);
    return COMPARE(left->row, right->row);
}

struct parallel_regions parallel_regions_list(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    struct parallel_regions regions = {0};
    uint32_t table = teams_table(profile);
    if (table == PROFILE_NONE)
        return regions;

    for (uint32_t row = profile->nodes.items[table].first_child; row != PROFILE_NONE;
         row = profile->nodes.items[row].next_sibling) {
        struct team_times times = team_times_of(profile, row, summary->rank);
        if (!(times.calls > 0))
            continue;

        struct parallel_region *region = ARRAY_ADD(regions.all);
        regions.failed |= !region;
        if (region)
            *region = (struct parallel_region){row, times};
    }

    ARRAY_SORT(regions.all, compare_regions);
    return regions;
}

profile_number imbalance_of_work(const struct team_times *times) {
    return fmaxl(0, times->imbalance - (times->threads - 1) * times->mpi);
}

struct run_division run_division_of(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    profile_number run_ns = 0, mpi_ns = 0, threads = 0, ranks_with_threads = 0;
    if (teams_table(profile) == PROFILE_NONE)
        return (struct run_division){0};

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        uint32_t size = team_size_of(profile, rank->rank).threads;
        if (size < 2 || !summary_has_rank(summary, rank->rank))
            continue;

        run_ns += rank->run_ns;
        mpi_ns += rank->mpi_ns == PROFILE_UNMEASURED ? 0 : rank->mpi_ns;
        threads += size;
        ranks_with_threads++;
    }

    if (!(ranks_with_threads > 0))
        return (struct run_division){0};

    struct team_times times = team_times_of(profile, teams_table(profile), summary->rank);
    profile_number serial_mpi_ns = fmaxl(0, mpi_ns - times.mpi);
    return (struct run_division){
        .parallel_ns = times.together / summary->ranks,
        .imbalance_ns = team_wall_ns(&times, imbalance_of_work(&times)) / summary->ranks,
        .overhead_ns = team_wall_ns(&times, times.overhead) / summary->ranks,
        .serial_ns = fmaxl(0, run_ns - times.together - serial_mpi_ns) / summary->ranks,
        .threads = (double)(threads / ranks_with_threads)};
}
