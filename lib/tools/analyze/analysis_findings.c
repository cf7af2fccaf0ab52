#include "tools/analyze/analysis_findings.h"

#include "table/row_path.h"
#include "table/units.h"
#include "tools/analyze/causes.h"

#include <math.h>

enum { PATH_WIDTH = 60 };

static const double QUEUED_SHARE = 0.2; /* Of the run, in the queue for a CPU. */

static const struct finding_kind late_sender_finding = {"late_sender", "Late senders"};
static const struct finding_kind late_receiver_finding = {"late_receiver", "Late receivers"};
static const struct finding_kind late_arrival_finding = {"late_arrival", "Late arrivals"};
static const struct finding_kind transfer_finding = {"transfer", "Time spent moving data"};
static const struct finding_kind placement_finding = {"placement", "Bad placement"};

static const char balance_advice[] = "Give the late ranks less to do before this call, or use the "
                                     "nonblocking form and work meanwhile.";

static const struct {
    const struct finding_kind *kind;
    const char *awaited, *advice;
} rules[WAIT_KINDS] = {
    [WAIT_LATE_SENDER] = {&late_sender_finding, "messages that had not been sent yet",
                          "Shorten the sender's work or send before it; or post the receive early, "
                          "and wait for it only when the data is needed."},
    [WAIT_LATE_RECEIVER] = {&late_receiver_finding, "receives that had not been posted yet",
                            "Post the receive earlier with MPI_Irecv, or send with MPI_Isend and "
                            "work meanwhile."},
    [WAIT_AT_BARRIER] = {&late_arrival_finding, "the last rank to arrive",
                         "Even out the work before the barrier, or remove it if nothing needs it."},
    [WAIT_AT_ALL_TO_ALL] = {&late_arrival_finding, "the last rank to arrive", balance_advice},
    [WAIT_LATE_BROADCAST] = {&late_arrival_finding, "the root",
                             "Share out or shorten what the root does before this call."},
    [WAIT_EARLY_REDUCE] = {&late_arrival_finding, "the last rank to contribute", balance_advice},
    [WAIT_EARLY_SCAN] = {&late_arrival_finding, "lower ranks", balance_advice},
};

/* NULL if the saving is too small, or memory runs out. */
static struct finding *add_finding(struct analysis *analysis, const struct finding_kind *kind,
                                   uint32_t path, profile_number saving_ns, bool *failed) {
    if (saving_ns < findings_least_ns(analysis->run_ns))
        return NULL;

    struct finding *finding = ARRAY_ADD(analysis->findings.all);
    if (finding)
        *finding = (struct finding){.kind = kind, .node = path, .saving_ns = saving_ns};
    *failed |= !finding;
    return finding;
}

/* Whether the run's work is uneven, and this rank has most of this work on the critical path. */
static bool has_most_work(const struct analysis *analysis, struct culprit origin) {
    if (profile_is_mpi(analysis->trace->paths, origin.path) ||
        analysis->most_work_ns - analysis->mean_work_ns < findings_least_ns(analysis->run_ns))
        return false;

    for (uint32_t i = 0; i < analysis->critical_regions.count; i++) {
        const struct critical_region *region = &analysis->critical_regions.items[i];
        if (region->path == origin.path)
            return region->rank == origin.rank;
    }
    return false;
}

static void describe_waits(struct finding *finding, const struct waits *waits,
                           const struct analysis *analysis) {
    const struct trace *trace = analysis->trace;
    struct text *text = &finding->evidence;
    units_add_rank_words(text, &waits->ranks, true);
    text_add(text, " waited ");
    units_add_time(text, waits->ns);
    text_printf(text, "%s for %s. ",
                waits->ranks.count == 1 && waits->ns == waits->held_ns ? "" : " in all",
                rules[waits->kind].awaited);

    struct culprit origin = waits->origin;
    text_printf(text, "%.0f%% of that goes back to rank %u, which fell behind %s",
                100 * (double)origin.ns / (double)waits->ns, origin.rank,
                origin.path == PROFILE_ROOT ? "outside any region" : "in ");
    text_add_node_path(text, trace->paths, origin.path, PATH_WIDTH);
    text_add_char(text, '.');
    rank_set_add(&finding->ranks, origin.rank, origin.rank);

    /* Reordering calls cannot help while the late rank simply has more to do. */
    if (waits->kind == WAIT_LATE_RECEIVER && has_most_work(analysis, origin))
        text_printf(&finding->advice,
                    "Give rank %u less to do: it computes for longer than the others, and so posts "
                    "its receives late.",
                    origin.rank);
    else
        text_add(&finding->advice, rules[waits->kind].advice);
}

/* Waits that follow from a cause are its evidence, and no finding of their own. */
static void describe_symptom(struct finding *cause, const struct waits *waits,
                             const struct trace *trace) {
    struct text *text = &cause->evidence;
    text_add(text, " In the trace, ");
    units_add_time(text, waits->origin.ns);
    text_add(text, " of the waiting at ");
    text_add_node_path(text, trace->paths, waits->path, PATH_WIDTH);
    text_printf(text, " goes back to rank %u.", waits->origin.rank);
}

static profile_number saving_of(const struct analysis *analysis, const struct waits *waits) {
    return (profile_number)waits->held_ns / analysis->trace->ranks.count;
}

/* Whether waits that are large enough for a finding go back to this path. */
static bool is_blamed(const struct analysis *analysis, uint32_t path) {
    for (uint32_t i = 0; i < analysis->by_place.count; i++) {
        const struct waits *waits = &analysis->by_place.items[i];
        if (waits->origin.path == path &&
            saving_of(analysis, waits) >= findings_least_ns(analysis->run_ns))
            return true;
    }
    return false;
}

static void describe_imbalance(struct finding *finding, const struct critical_region *region) {
    text_add(&finding->evidence, "The critical path spends ");
    units_add_time(&finding->evidence, region->ns);
    text_printf(&finding->evidence, " here, above all on rank %u; an average rank spends ",
                region->rank);
    units_add_time(&finding->evidence, region->mean_ns);
    text_add_char(&finding->evidence, '.');
    rank_set_add(&finding->ranks, region->rank, region->rank);
    text_add(&finding->advice,
             "Spread this work more evenly, or let ranks do it at the same time.");
}

static void describe_transfer(struct finding *finding, const struct analysis *analysis) {
    text_add(&finding->evidence, "If MPI and the network took no time, the run would take ");
    units_add_time(&finding->evidence, analysis->ideal_ns);
    text_add(&finding->evidence, " instead of ");
    units_add_time(&finding->evidence, analysis->run_ns);
    text_add_char(&finding->evidence, '.');
    text_add(&finding->advice,
             "Check that each rank has a core to itself. Then send fewer or smaller "
             "messages, or overlap them with work.");
}

static double share_queued(const struct analysis *analysis) {
    const struct trace *trace = analysis->trace;
    double sum = 0;
    for (uint32_t i = 0; i < trace->ranks.count; i++)
        sum += fmin(1, (double)trace->ranks.items[i].queued_ns / fmax(1, (double)analysis->run_ns));
    return sum / trace->ranks.count;
}

static void describe_queueing(struct finding *finding, double share) {
    text_printf(&finding->evidence,
                "Ranks queued for a CPU for %.0f%% of the run, so messages lay waiting for ranks "
                "that were not running.",
                100 * share);
    text_add(&finding->advice,
             "Give each rank a core that nothing else uses. The profile's report says which ranks "
             "share one.");
}

/* A rank without a CPU seems to be moving data, and so does the one that waits for it. */
static void find_time_in_mpi(struct analysis *analysis, bool *failed) {
    if (analysis_skew_hides_transfer(analysis))
        return;

    profile_number ns =
        (profile_number)analysis->run_ns - analysis->ideal_ns - analysis->skew.worst_ns;
    double queued = share_queued(analysis);
    struct finding *finding = queued >= QUEUED_SHARE
                                  ? add_finding(analysis, &placement_finding, PROFILE_ROOT,
                                                fminl(ns, 2.0L * queued * analysis->run_ns), failed)
                                  : NULL;
    if (finding) {
        describe_queueing(finding, queued);
        ns -= finding->saving_ns;
    }
    if ((finding = add_finding(analysis, &transfer_finding, PROFILE_ROOT, ns, failed)))
        describe_transfer(finding, analysis);
}

static void find_waits(struct analysis *analysis, bool *failed) {
    /* What is left of each cause's saving. It explains twice that much waiting, as in the report.
     */
    profile_number left_ns[FINDINGS_LIMIT];
    for (uint32_t i = 0; i < analysis->cause_count; i++)
        left_ns[i] = 2 * analysis->findings.all.items[i].saving_ns;

    for (uint32_t i = 0; i < analysis->by_place.count; i++) {
        const struct waits *waits = &analysis->by_place.items[i];
        profile_number ns = saving_of(analysis, waits);

        struct finding *cause = causes_covering(analysis, waits->origin.rank, waits->origin.path);
        if (cause) {
            profile_number *left = &left_ns[cause - analysis->findings.all.items];
            profile_number explained_ns = fminl(ns, *left);
            if (*left == 2 * cause->saving_ns)
                describe_symptom(cause, waits, analysis->trace);
            *left -= explained_ns;
            ns -= explained_ns;
        }

        struct finding *finding =
            add_finding(analysis, rules[waits->kind].kind, waits->path, ns, failed);
        if (finding)
            describe_waits(finding, waits, analysis);
    }
}

static void find_imbalance(struct analysis *analysis, bool *failed) {
    for (uint32_t i = 0; i < analysis->critical_regions.count; i++) {
        const struct critical_region *region = &analysis->critical_regions.items[i];
        if (profile_is_mpi(analysis->trace->paths, region->path) ||
            is_blamed(analysis, region->path) ||
            causes_covering(analysis, region->rank, region->path))
            continue;

        /* A rank that polls may only be passing the time until another is ready. */
        profile_number excess_ns = (profile_number)region->ns - region->polled_ns - region->mean_ns;
        struct finding *finding =
            add_finding(analysis, &load_imbalance_finding, region->path, excess_ns, failed);
        if (finding)
            describe_imbalance(finding, region);
    }
}

bool analysis_find(struct analysis *analysis) {
    bool failed = false;
    analysis->findings.run_ns = analysis->run_ns;
    find_waits(analysis, &failed);
    find_imbalance(analysis, &failed);

    if (analysis->lacks_samples && is_blamed(analysis, PROFILE_ROOT))
        analysis->findings.note =
            "To have the late rank's function named, trace again with 'trace(diagnose)'.";

    find_time_in_mpi(analysis, &failed);
    if (!analysis->findings.all.count &&
        findings_least_ns(analysis->run_ns) == findings_least_ns(0))
        analysis->findings.note = "The run is too short for small savings to be told from chance.";

    if (analysis_skew_hides_transfer(analysis))
        analysis->findings.note = "Clock skew hides what faster transfers would save.";
    return findings_keep_best(&analysis->findings) && !failed;
}
