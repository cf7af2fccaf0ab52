/* Findings about time that is neither computing nor messages: files, and ranktap itself. */
#include "tools/report/findings/inquiry.h"

#include <math.h>

void find_file_io(struct inquiry *inquiry) {
    uint32_t node = inquiry_costliest(inquiry, ROLE_FILE);
    if (node == PROFILE_ROOT)
        return;

    struct spread time = inquiry_time(inquiry, node);

    /* Spreading it evenly saves what the others wait; tuning is taken to halve the rest. */
    profile_number all_ns = inquiry->role_ns[ROLE_FILE];
    profile_number uneven_ns = inquiry_explain(inquiry, spread_or_zero(time.max - time.avg));
    bool uneven = uneven_ns >= time.avg / 2;
    struct finding *finding = inquiry_report(
        inquiry, FINDING_FILE_IO, node, uneven_ns + all_ns / 2,
        uneven ? "Let every rank read or write its own part, with MPI_File_write_all and the like"
               : "Read and write less often, in larger and collective calls; check the striping");
    if (!finding)
        return;

    finding_say(finding, "MPI file calls take {time} a rank", (double)all_ns);
    if (uneven && time.max_rank != PROFILE_NONE) {
        rank_set_add(&finding->ranks, time.max_rank, time.max_rank);
        finding_say(finding, ", and this one {time} on {ranks}", (double)time.max);
    }

    const uint64_t *values = traffic_at(&inquiry->summary->traffic, node)->values;
    double bytes = (double)values[FILE_BYTES_WRITTEN] + (double)values[FILE_BYTES_READ];
    if (bytes > 0)
        finding_say(finding, ". It moves {bytes}, {bytes} a call", bytes,
                    bytes / (double)inquiry_calls(inquiry, node).sum);

    finding_say(finding, ".");
}

void find_overhead(struct inquiry *inquiry) {
    const struct profile *profile = inquiry->profile;
    double pair_ns = inquiry_global(inquiry, "ranktap.clock_pair_ns");
    double threads = fmax(1, inquiry_global(inquiry, "ranktap.threads"));
    double call_ns = pair_ns * (inquiry->summary->traffic.measured[TRAFFIC_P2P] ? 1.75 : 1.25);
    if (inquiry_global(inquiry, GLOBAL_TIME_PERIOD) > 0)
        call_ns = fmax(0, call_ns - pair_ns); /* Most calls then read no clock. */

    profile_number total_ns = 0, most_ns = 0;
    uint32_t where = PROFILE_ROOT;
    for (uint32_t node = profile_walk(profile, PROFILE_ROOT, PROFILE_ROOT); node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        /* Slower polls are mostly just fewer polls. Threads pay for their visits side by side. */
        if (inquiry->roles[node] == ROLE_POLLING)
            continue;

        profile_number ns = spread_or_zero(inquiry_calls(inquiry, node).avg) / threads *
                            (inquiry->roles[node] == ROLES ? 1.25 * pair_ns : call_ns);
        total_ns += ns;
        where = ns > most_ns ? node : where;
        most_ns = fmaxl(most_ns, ns);
    }

    struct finding *finding = inquiry_report(inquiry, FINDING_OVERHEAD, where, total_ns,
                                             profile_is_mpi(profile, where)
                                                 ? "Trust the counts more than the times. Leave "
                                                   "out comm.stats or profile.mpi to time it"
                                                 : "Move this annotation out of the inner loop");
    if (finding)
        finding_say(finding,
                    "It is entered {count} times a rank, and recording that costs about {time}.",
                    (double)inquiry_calls(inquiry, where).avg, (double)most_ns);
}
