#include "modes/timeline/report/excess.h"

#include "tools/report/findings/findings.h"

#include <math.h>

enum { FEWEST_BINS = 8 };

/* The share of a bin by which its excess must pass the steady state's. */
static const double ABOVE_STEADY = 0.08;

struct excess excess_of_rank(const struct timeline *timeline, uint32_t rank) {
    struct excess excess = {.timeline = timeline};

    for (uint32_t bin = 0; bin < timeline->bins; bin++) {
        const struct timeline_group *group =
            rank < timeline->ranks_per_group * TIMELINE_GROUPS
                ? &timeline->groups[rank / timeline->ranks_per_group]
                : timeline_busiest(timeline, bin);
        excess.ns[bin] = group->work[bin].max - timeline_average_work(timeline, bin);
    }

    return excess;
}

double excess_sum(const struct excess *excess, uint32_t first, uint32_t end) {
    double sum = 0;
    for (uint32_t bin = first; bin < end; bin++)
        sum += excess->ns[bin];
    return sum;
}

double excess_share(const struct excess *excess, uint32_t first, uint32_t end) {
    double time_ns = 0;
    for (uint32_t bin = first; bin < end; bin++)
        time_ns += timeline_bin_ns(excess->timeline, bin);
    return excess_sum(excess, first, end) / time_ns;
}

/* Output at intervals is uneven early too, but it leaves even bins in between. */
static bool is_one_early_stretch(const struct excess *excess, uint32_t end, double uneven_ns) {
    uint32_t first = 0, uneven = 0;
    while (first < end && excess->ns[first] <= uneven_ns)
        first++;
    for (uint32_t bin = first; bin < end; bin++)
        uneven += excess->ns[bin] > uneven_ns;

    return first <= excess->timeline->bins / 6 && uneven >= 0.75 * (end - first);
}

/* The last fifth of the run is taken to be steady. Start-up ends where the excess above that level
 * has stopped adding up. One that fills most of the run is more likely the main loop, followed by
 * an even ending such as an interpreter's exit. */
struct startup excess_find_startup(const struct excess *excess) {
    const struct timeline *timeline = excess->timeline;
    if (timeline->bins < FEWEST_BINS)
        return (struct startup){0};

    uint32_t steady_from = timeline->bins * 4 / 5, end = 0;
    double steady_ns =
        fmax(0, excess_share(excess, steady_from, timeline->bins)) * timeline->width_ns;
    double uneven_ns = steady_ns + ABOVE_STEADY * timeline->width_ns, sum = 0, most = 0;

    for (uint32_t bin = 0; bin < steady_from; bin++) {
        sum += excess->ns[bin] - uneven_ns;
        if (sum > most) {
            most = sum;
            end = bin + 1;
        }
    }

    double extra_ns = excess_sum(excess, 0, end) - end * steady_ns;
    if (end > timeline->bins * 3 / 5 || extra_ns < findings_least_ns(timeline->span_ns) ||
        !is_one_early_stretch(excess, end, uneven_ns))
        return (struct startup){0};

    return (struct startup){end, extra_ns};
}
