#include "modes/timeline/report/findings.h"

#include "modes/timeline/report/excess.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These take the place of the plain kinds, and keep their keys. */
static const struct finding_kind uneven_startup_finding = {"load_imbalance", "Start-up imbalance"};
static const struct finding_kind serial_startup_finding = {"serial_section", "Serial start-up"};
static const struct finding_kind growing_finding = {"load_imbalance", "Growing load imbalance"};

/* A machine's noise also makes one rank or another slow for a moment. So an imbalance that moves
 * must be large for some bins in a row, and add up to a good part of the run. */
static const double UNEVEN_SHARE_OF_WORK = 0.15, LEAST_MOVING_NS = 100e6;
enum { FEWEST_UNEVEN_BINS = 4 };

/* NULL unless it tells the same story as the totals. It follows only the lead thread, so it does
 * not if others make the MPI calls. */
static struct timeline *read_if_usable(struct diagnosis *diagnosis) {
    const struct summary *summary = diagnosis->summary;
    struct timeline *timeline = timeline_read(summary, &diagnosis->failed);
    if (timeline && timeline->ranks == summary->ranks && timeline->ranks > 1 &&
        fabs(timeline_mpi_share(timeline, 0) - summary->mpi_share) < 0.1)
        return timeline;

    free(timeline);
    return NULL;
}

/* How often, within these bins, the busiest rank of one works less than the average in the next. */
static uint32_t count_swaps(const struct timeline *timeline, uint32_t first, uint32_t end) {
    uint32_t swaps = 0;
    for (uint32_t bin = first + 1; bin < end; bin++)
        swaps += timeline_busiest(timeline, bin - 1)->work[bin].max <
                 timeline_average_work(timeline, bin);
    return swaps;
}

/* Whether the few bins from `first` on are uneven. A bin may be shorter than a step, and then holds
 * more or less of the step's wait, so a single bin needs only half the share. */
static bool is_uneven_stretch(const struct excess *excess, uint32_t first) {
    uint32_t end = first + FEWEST_UNEVEN_BINS;
    double all_work_ns = 0;

    for (uint32_t bin = first; bin < end; bin++) {
        double work_ns = timeline_busiest(excess->timeline, bin)->work[bin].max;
        if (excess->ns[bin] <= UNEVEN_SHARE_OF_WORK / 2 * work_ns)
            return false;
        all_work_ns += work_ns;
    }

    /* Bins blur ranks that swap at every step. The waiting in collectives measures that better. */
    return count_swaps(excess->timeline, first, end) <= 1 &&
           excess_sum(excess, first, end) >= UNEVEN_SHARE_OF_WORK * all_work_ns;
}

/* The busiest rank's excess in each bin, less its wait for a CPU; 0 where that may be noise. */
static struct excess lasting_excess(const struct timeline *timeline) {
    struct excess all = excess_of_rank(timeline, PROFILE_NONE), lasting = {.timeline = timeline};
    for (uint32_t bin = 0; bin < timeline->bins; bin++)
        all.ns[bin] -= timeline_busiest(timeline, bin)->queued[bin].max;

    for (uint32_t first = 0; first + FEWEST_UNEVEN_BINS <= timeline->bins; first++) {
        if (is_uneven_stretch(&all, first))
            memcpy(&lasting.ns[first], &all.ns[first], FEWEST_UNEVEN_BINS * sizeof *all.ns);
    }

    return lasting;
}

/* The ranks that are the busiest in uneven bins, in the order of their first turns. */
struct turns {
    uint32_t count;
    struct turn {
        uint32_t rank, first_bin;
    } each[TIMELINE_BINS];
};

static struct turns list_turns(const struct excess *excess) {
    struct turns turns = {0};

    for (uint32_t bin = 0; bin < excess->timeline->bins; bin++) {
        uint32_t rank = timeline_busiest(excess->timeline, bin)->work[bin].max_rank, i = 0;
        while (i < turns.count && turns.each[i].rank != rank)
            i++;

        if (i == turns.count && excess->ns[bin] > 0 && rank != PROFILE_NONE)
            turns.each[turns.count++] = (struct turn){rank, bin};
    }

    return turns;
}

static int compare_turns(const void *left_item, const void *right_item) {
    const struct turn *left = left_item, *right = right_item;
    return COMPARE(left->rank, right->rank);
}

static void describe_moving(const struct diagnosis *diagnosis, struct finding *finding,
                            const struct excess *excess, struct turns turns) {
    struct spread work = diagnosis->summary->compute_time;
    evidence_add(finding, "The slowest rank changes as the run goes on: first rank {count}, from ",
                 (double)turns.each[0].rank);
    evidence_add(finding, "{time} rank {count}{name}. The others wait {time} for it, ",
                 turns.each[1].first_bin * excess->timeline->width_ns, (double)turns.each[1].rank,
                 turns.count > 2 ? ", and so on" : "",
                 excess_sum(excess, 0, excess->timeline->bins));
    evidence_add(finding, "of which the run's totals show only {time}.",
                 (double)(work.max - work.avg));

    array_sort(turns.each, turns.count, sizeof *turns.each, compare_turns);
    for (uint32_t i = 0; i < turns.count; i++)
        rank_set_add(&finding->ranks, turns.each[i].rank, turns.each[i].rank);
}

/* Work cannot be moved between ranks that run different code. */
static bool are_peers(const struct diagnosis *diagnosis, const struct turns *turns) {
    for (uint32_t i = 1; i < turns->count; i++) {
        if (diagnosis_peers_of(diagnosis, turns->each[i].rank) !=
            diagnosis_peers_of(diagnosis, turns->each[0].rank))
            return false;
    }

    return true;
}

static void report_moving(struct diagnosis *diagnosis, const struct timeline *timeline) {
    struct excess excess = lasting_excess(timeline);
    struct turns turns = list_turns(&excess);
    profile_number explained_ns = diagnosis->explained_ns;
    profile_number hidden_ns =
        fminl(excess_sum(&excess, 0, timeline->bins), diagnosis->idle_ns) - explained_ns;
    if (turns.count < 2 || !are_peers(diagnosis, &turns) ||
        hidden_ns < fmaxl(2 * diagnosis->least_ns, LEAST_MOVING_NS))
        return;

    /* What was too small for a finding of its own would be saved too. */
    profile_number saving_ns = diagnosis_explain(diagnosis, hidden_ns);
    if (!diagnosis->findings->all.count)
        saving_ns += explained_ns;

    struct finding *finding = diagnosis_report(
        diagnosis, &moving_imbalance_finding, PROFILE_ROOT, saving_ns,
        "Divide the work again at intervals, or give each rank many small pieces from all over "
        "the problem");
    if (finding)
        describe_moving(diagnosis, finding, &excess, turns);
}

void find_moving_imbalance(struct diagnosis *diagnosis) {
    struct timeline *timeline = diagnosis->crowded ? NULL : read_if_usable(diagnosis);
    if (timeline)
        report_moving(diagnosis, timeline);
    free(timeline);
}

/* The rank's excess may also hold that of other findings. This one is of start-up if too little is
 * left for it later, or if its region is entered once and matches start-up in length and excess. */
static bool is_only_in_startup(const struct diagnosis *diagnosis, const struct finding *finding,
                               const struct excess *excess, struct startup startup) {
    if (excess_sum(excess, startup.bins, excess->timeline->bins) < 0.25 * finding->saving_ns)
        return true;

    return finding->node != PROFILE_ROOT && diagnosis_calls(diagnosis, finding->node).max == 1 &&
           diagnosis_time(diagnosis, finding->node).max <=
               (startup.bins + 1) * excess->timeline->width_ns &&
           fabsl(finding->saving_ns - startup.extra_ns) < 0.5 * finding->saving_ns;
}

static void replace_advice(struct finding *finding, const char *advice) {
    text_truncate(&finding->advice, 0);
    text_add(&finding->advice, advice);
}

static void call_it_startup(struct finding *finding) {
    if (finding->kind == &serial_section_finding)
        finding->kind = &serial_startup_finding;
    if (finding->kind != &load_imbalance_finding)
        return;

    finding->kind = &uneven_startup_finding;
    replace_advice(finding, "Share the start-up work among the ranks, unless real runs are so long "
                            "that it does not matter.");
}

/* Returns whether the run has an uneven start. */
static bool describe_startup(const struct diagnosis *diagnosis, struct finding *finding,
                             const struct excess *excess) {
    struct startup startup = excess_find_startup(excess);
    double end_ns = startup.bins * excess->timeline->width_ns;
    if (!startup.bins)
        return false;

    if (is_only_in_startup(diagnosis, finding, excess, startup)) {
        /* Others may be uneven for longer, and the report's line on start-up gives that time. */
        struct excess of_all = excess_of_rank(excess->timeline, PROFILE_NONE);
        end_ns = fmax(end_ns, excess_find_startup(&of_all).bins * excess->timeline->width_ns);

        call_it_startup(finding);
        evidence_add(finding,
                     " The excess ends within the first {time}, so a longer run saves no more.",
                     end_ns);
    } else if (finding->node == PROFILE_ROOT) {
        evidence_add(finding,
                     " Of the rank's excess, {time} is start-up, which does not grow with the run; "
                     "after the first {time} it costs {share} of the time.",
                     startup.extra_ns, end_ns,
                     excess_share(excess, startup.bins, excess->timeline->bins));
    }

    return true;
}

/* It must rise from each third of the run to the next. Output at the end does not, and nor does a
 * fixed imbalance after a long, even set-up. */
static bool rises(double early, double middle, double late) {
    double rise = late - early;
    return late >= 1.5 * early + 0.08 && middle >= early + rise / 6 && middle <= late - rise / 4;
}

/* The excess in these bins for each second of the other ranks' work. Unlike its share of the time,
 * this has no ceiling. */
static double excess_per_work(const struct excess *excess, uint32_t first, uint32_t end) {
    double excess_ns = excess_sum(excess, first, end), others_ns = 0;
    for (uint32_t bin = first; bin < end; bin++)
        others_ns += timeline_average_work(excess->timeline, bin);

    others_ns -= excess_ns / (excess->timeline->ranks - 1);
    return fmax(0, excess_ns) / fmax(others_ns, excess_ns / 100);
}

/* It must double, since a core that slows down for a while can add half. */
static bool rises_near_ceiling(const struct excess *excess, uint32_t third) {
    uint32_t bins = excess->timeline->bins;
    double early = excess_per_work(excess, 0, third);
    double late = excess_per_work(excess, bins - third, bins);
    return early > 0.3 && late >= 2 * early &&
           rises(early, excess_per_work(excess, third, bins - third), late);
}

/* How much more uneven the second half of these bins is than the first. */
static double rise_within(const struct excess *excess, uint32_t first, uint32_t end) {
    uint32_t middle = (first + end) / 2;
    return excess_share(excess, middle, end) - excess_share(excess, first, middle);
}

static void describe_growth(struct finding *finding, const struct excess *excess) {
    uint32_t bins = excess->timeline->bins, third = bins / 3;
    if (third < 3 || finding->kind != &load_imbalance_finding)
        return;

    double early = fmax(0, excess_share(excess, 0, third));
    double middle = excess_share(excess, third, bins - third);
    double late = excess_share(excess, bins - third, bins);

    /* An even start-up, as when all ranks open a GPU, lowers the first third alone. */
    bool rises_a_little = late > early + 0.04 && late - middle > (late - early) / 10;
    if (!rises(early, middle, late) && !(rises_a_little && rises_near_ceiling(excess, third)))
        return;

    /* An uneven phase that begins halfway also rises from third to third, but not within them. */
    if (rise_within(excess, 0, third) + rise_within(excess, bins - third, bins) <
        (late - early) / 6)
        return;

    finding->kind = &growing_finding;
    evidence_add(finding,
                 " It grows from {share} of the time in the first third of the run to {share} in "
                 "the last.",
                 early, late);
    replace_advice(
        finding,
        "Divide the work again at intervals, since it gathers on these ranks as the run goes on.");
}

/* The rank whose excess the finding is about, or PROFILE_NONE. */
static uint32_t rank_with_excess(const struct finding *finding) {
    if (finding_is_uneven_work(finding))
        return finding->slowest_rank;
    if (strcmp(finding->kind->key, "file_io") == 0 && finding->ranks.count == 1)
        return finding->ranks.ranges.items[0].first;

    return PROFILE_NONE;
}

void find_when_work_is_uneven(struct diagnosis *diagnosis) {
    struct timeline *timeline = read_if_usable(diagnosis);

    for (uint32_t i = 0; timeline && i < diagnosis->findings->all.count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        uint32_t rank = rank_with_excess(finding);
        if (rank == PROFILE_NONE)
            continue;

        struct excess excess = excess_of_rank(timeline, rank);
        if (!describe_startup(diagnosis, finding, &excess))
            describe_growth(finding, &excess);
    }

    free(timeline);
}
