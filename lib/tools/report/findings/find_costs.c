/* Findings about time that is neither computing nor messages: files, and ranktap itself. */
#include "tools/report/findings/diagnosis.h"

#include "profile/prices.h"
#include "profile/stacks.h"
#include "spec/catalogue.h"
#include "tools/report/mode.h"

#include <math.h>
#include <stdio.h>

static const struct finding_kind overhead_finding = {"overhead", "ranktap's own overhead"};

void find_file_io(struct diagnosis *diagnosis) {
    uint32_t node = diagnosis_costliest(diagnosis, ROLE_FILE);
    if (node == PROFILE_ROOT)
        return;

    /* Spreading it evenly saves what the others wait; tuning is taken to halve the rest. */
    struct spread time = diagnosis_time(diagnosis, node);
    profile_number all_ns = diagnosis->role_ns[ROLE_FILE];
    profile_number uneven_ns = diagnosis_explain(diagnosis, spread_or_zero(time.max - time.avg));
    bool uneven = uneven_ns >= time.avg / 2;
    struct finding *finding = diagnosis_report(
        diagnosis, &file_io_finding, node, uneven_ns + all_ns / 2,
        uneven ? "Let every rank read or write its own part, with MPI_File_write_all and the like"
               : "Read and write less often, in larger pieces, with collective calls such as "
                 "MPI_File_write_all");
    if (!finding)
        return;

    evidence_add(finding, "MPI file calls take {time} a rank", (double)all_ns);
    if (uneven && time.max_rank != PROFILE_NONE) {
        rank_set_add(&finding->ranks, time.max_rank, time.max_rank);
        evidence_add(finding, ", and this one {time} on {ranks}", (double)time.max);
    }

    const uint64_t *values = traffic_at(&diagnosis->summary->traffic, node)->values;
    double bytes = (double)values[FILE_BYTES_WRITTEN] + (double)values[FILE_BYTES_READ];
    if (bytes > 0)
        evidence_add(finding, ". It moves {bytes}, {bytes} a call", bytes,
                     bytes / (double)diagnosis_calls(diagnosis, node).sum);

    evidence_add(finding, ".");
}

/* The highest price of an MPI call that a mode has measured, if that is above `usual_ns`. */
static struct call_price price_by_modes(const struct diagnosis *diagnosis, double usual_ns) {
    struct call_price highest = {.ns = usual_ns};
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if (!(*mode)->price_call)
            continue;

        struct call_price price = (*mode)->price_call(diagnosis);
        if (price.ns > highest.ns)
            highest = price;
    }

    return highest;
}

static const char *overhead_advice(const struct summary *summary, uint32_t node,
                                   const char *modes_advice) {
    bool is_timed = !summary_is_estimate(summary, node);
    if (!profile_is_mpi(summary->profile, node))
        return is_timed ? "Move this annotation out of the inner loop, or add overhead=1% to the "
                          "config to estimate its time"
                        : "Move this annotation out of the inner loop";

    if (modes_advice)
        return modes_advice;
    if (is_timed)
        return "Trust the counts more than the times. Add overhead=1% to the config, and calls "
               "this hot are counted without being timed one by one";
    return "Trust the counts more than the times. Leave out comm.stats or profile.mpi to time it";
}

/* A mode's frames have attributes such as petsc.event, and an option such as profile.petsc. Returns
 * that option if `diagnose` sets it, and so the user did not ask for the frame. */
static const char *option_behind(const struct profile_node *node) {
    char name[64];
    int length = (int)strcspn(node->attribute, ".");
    snprintf(name, sizeof name, "profile.%.*s", length, node->attribute);

    const struct ranktap_option *option = catalogue_find_option(NULL, name);
    bool is_mpi = strcmp(name, "profile.mpi") == 0;
    return option && !is_mpi && catalogue_diagnose_value(name) ? option->name : NULL;
}

/* Samples may show a cost that no price accounts for. It must not pass for the program's time. */
static void report_unpriced_cost(struct diagnosis *diagnosis, profile_number polls_ns) {
    const double least_share = 0.1, least_ns = 100e6;
    profile_number ns = summary_own_cost(diagnosis->summary).avg - polls_ns;
    if (!(ns >= fmaxl(least_ns, least_share * diagnosis->findings->run_ns)))
        return;

    struct finding *finding = diagnosis_report(
        diagnosis, &overhead_finding, PROFILE_ROOT, ns,
        "Trust the counts more than the times. To time the run, add mpi.callsites=false, "
        "profile.io=false or profile.openmp=false, for whichever calls it makes most");
    if (finding)
        evidence_add(finding, "Recording takes about {time} a rank.", (double)ns);
}

void find_overhead(struct diagnosis *diagnosis) {
    const struct profile *profile = diagnosis->profile;
    double threads = fmax(1, diagnosis_global(diagnosis, "ranktap.threads"));
    struct call_work work = {.counts_bytes = diagnosis->summary->traffic.measured[TRAFFIC_P2P],
                             .finds_site =
                                 profile_find_table(profile, TABLE_CALLSITES) != PROFILE_NONE};

    double price_ns = diagnosis_global(diagnosis, GLOBAL_CLOCK_PAIR) / PRICE_OF_PAIR;
    struct call_price measured = price_by_modes(diagnosis, price_ns * price_of_call(true, work));

    profile_number total_ns = 0, most_ns = 0, polls_ns = 0;
    uint32_t where = PROFILE_ROOT;
    for (uint32_t node = profile_walk(profile, PROFILE_ROOT, PROFILE_ROOT); node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        bool reads_clock = !summary_is_estimate(diagnosis->summary, node);
        double visit_ns = price_ns * price_of_region(reads_clock);
        if (diagnosis->roles[node] != ROLES)
            visit_ns = measured.advice ? measured.ns : price_ns * price_of_call(reads_clock, work);

        /* Threads pay for their visits at the same time. */
        profile_number ns =
            spread_or_zero(diagnosis_calls(diagnosis, node).avg) / threads * visit_ns;

        /* A loop of polls ends when the message comes, however slow each poll is. */
        if (diagnosis->roles[node] == ROLE_POLLING) {
            polls_ns += ns;
            continue;
        }

        total_ns += ns;
        if (ns > most_ns) {
            where = node;
            most_ns = ns;
        }
    }

    const char *advice = overhead_advice(diagnosis->summary, where, measured.advice);
    struct finding *finding =
        diagnosis_report(diagnosis, &overhead_finding, where, total_ns, advice);
    if (!finding) {
        report_unpriced_cost(diagnosis, polls_ns);
        return;
    }

    const char *option = option_behind(&profile->nodes.items[where]);
    if (option) {
        text_truncate(&finding->advice, 0);
        text_printf(&finding->advice,
                    "Do more work in each call, or add %s=false to time the run without them.",
                    option);
    }

    evidence_add(finding,
                 "It is entered {count} times a rank, and recording that costs about {time}.",
                 (double)diagnosis_calls(diagnosis, where).avg, (double)most_ns);
    if (total_ns > 1.05L * most_ns)
        evidence_add(finding, " Recording the other calls and regions costs {time} more.",
                     (double)(total_ns - most_ns));
}
