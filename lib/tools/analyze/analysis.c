#include "tools/analyze/analysis.h"

#include "table/units.h"

#include <math.h>
#include <stdlib.h>

#define FAULT(field, noun, what) \
    { #field, noun, what, offsetof(struct trace_faults, field) }

const struct fault_name fault_names[FAULT_KINDS] = {
    FAULT(unmatched_sends, "send", "with no receive"),
    FAULT(unmatched_receives, "receive", "with no send"),
    FAULT(broken_collectives, "collective", "that not all members joined alike"),
    FAULT(unknown_requests, "request", "completed but never posted"),
    FAULT(unfinished_requests, "request", "posted but never completed"),
    FAULT(misnested, "region", "left out of turn"),
    FAULT(unclosed, "region", "never left"),
    FAULT(backward_times, "event", "earlier than the one before"),
    FAULT(stray_locations, "location", "of no rank, left unread"),
    FAULT(cut_off, NULL, NULL),
};

uint64_t analysis_fault_count(const struct analysis *analysis, const struct fault_name *fault) {
    return *(const uint64_t *)((const char *)&analysis->trace->faults + fault->offset);
}

void analysis_free(struct analysis *analysis) {
    for (uint32_t i = 0; i < analysis->by_place.count; i++)
        rank_set_free(&analysis->by_place.items[i].ranks);

    for (uint32_t i = 0; i < analysis->by_cause.count; i++)
        rank_set_free(&analysis->by_cause.items[i].ranks);

    free(analysis->by_place.items);
    free(analysis->by_cause.items);
    free(analysis->origins.items);
    free(analysis->critical_regions.items);
    free(analysis->critical_ranks.items);
    findings_free(&analysis->findings);
    findings_free(&analysis->of_profile);
    *analysis = (struct analysis){0};
}

int analysis_compare_culprits(const void *left_item, const void *right_item) {
    const struct culprit *left = left_item, *right = right_item;
    if (left->ns != right->ns)
        return COMPARE(right->ns, left->ns);
    return left->rank != right->rank ? COMPARE(left->rank, right->rank)
                                     : COMPARE(left->path, right->path);
}

/* Wrong clocks can make the ideal run the longer one. */
static uint64_t transfer_ns(const struct analysis *analysis) {
    return analysis->run_ns > analysis->ideal_ns ? analysis->run_ns - analysis->ideal_ns : 0;
}

/* The skew that shows is only a lower bound, so a tenth of the time in question is enough. */
bool analysis_skew_hides_transfer(const struct analysis *analysis) {
    uint64_t skew_ns = analysis->skew.worst_ns;
    return skew_ns > analysis->run_ns / 100 && skew_ns > transfer_ns(analysis) / 10;
}

struct trace_efficiency analysis_efficiency(const struct analysis *analysis) {
    double run_ns = (double)analysis->run_ns, ideal_ns = run_ns - (double)transfer_ns(analysis);
    if (analysis_skew_hides_transfer(analysis))
        ideal_ns = NAN;
    if (analysis->skew.worst_ns > analysis->run_ns / 10)
        run_ns = NAN;

    return (struct trace_efficiency){.parallel = analysis->mean_work_ns / run_ns,
                                     .load_balance =
                                         analysis->mean_work_ns / analysis->most_work_ns,
                                     .communication = analysis->most_work_ns / run_ns,
                                     .serialisation = analysis->most_work_ns / ideal_ns,
                                     .transfer = ideal_ns / run_ns};
}

static void add_faults(struct text *text, const struct analysis *analysis) {
    for (size_t i = 0; i < FAULT_KINDS; i++) {
        uint64_t count = analysis_fault_count(analysis, &fault_names[i]);
        if (!count || !fault_names[i].noun)
            continue;
        text_add(text, text->length ? "; " : "The trace has ");
        units_add_counted(text, count, fault_names[i].noun);
        text_printf(text, " %s", fault_names[i].what);
    }

    text_add(text, text->length ? ". Some waits may be missed or wrongly blamed." : "");
}

static void add_cut(struct text *text, const struct trace *trace) {
    text_add(text, "Recording stopped early (");
    text_add_printable(text, trace->cut_short);
    text_add(text, "), so this covers only the first ");
    units_add_time(text, trace->end_ns - trace->begin_ns);
    text_add(text, " of the run.");
}

static void add_skew(struct text *text, const struct analysis *analysis) {
    const struct skew *skew = &analysis->skew;
    if (skew->messages) {
        units_add_counted(text, skew->messages, "message");
        text_add(text, " arrived before being sent");
    }
    if (skew->collectives) {
        text_add(text, skew->messages ? " and " : "");
        units_add_counted(text, skew->collectives, "collective");
        text_add(text, " ended on one rank before another had joined");
    }

    text_add(text, ", by up to ");
    units_add_time(text, skew->worst_ns);
    text_add(text, ". That is clock skew: the ranks' clocks differ by at least that much, and so "
                   "may the run time and each wait.");
    if (analysis_skew_hides_transfer(analysis))
        text_add(text, " Time spent moving data cannot be told from it, and is left out.");
}

static void add_unexplained(struct text *text, const struct analysis *analysis) {
    const struct trace *trace = analysis->trace;
    text_add(text, "A rank spent ");
    units_add_time(text, (profile_number)analysis->unexplained_ns / trace->ranks.count);
    text_add(text, " in calls such as ");
    text_add_printable(text, trace_path_name(trace, analysis->longest_unexplained->path));
    text_add(text, ", where the trace does not show who waits for whom. That counts as moving "
                   "data, but may be waiting.");
}

void analysis_warn(const struct analysis *analysis, void (*warn)(void *context, struct text *text),
                   void *context) {
    enum { CUT, FAULTS, SKEW, PAUSES, FLUSHES, UNEXPLAINED, WORKERS, WARNINGS };
    const struct trace *trace = analysis->trace;
    struct text texts[WARNINGS] = {0};
    if (trace->cut_short)
        add_cut(&texts[CUT], trace);

    add_faults(&texts[FAULTS], analysis);
    if (analysis->skew.worst_ns)
        add_skew(&texts[SKEW], analysis);

    if (analysis->pause_ns)
        text_add(&texts[PAUSES],
                 "Recording was paused. That time counts as work outside any region, "
                 "and a message that spans a pause upsets the matching.");

    if (analysis->flush_ns / trace->ranks.count > analysis->run_ns / 100) {
        text_add(&texts[FLUSHES], "Writing the trace took each rank ");
        units_add_time(&texts[FLUSHES], (profile_number)analysis->flush_ns / trace->ranks.count);
        text_add(&texts[FLUSHES], ", which counts as work and may have caused waits.");
    }

    if (analysis->unexplained_ns / trace->ranks.count > analysis->run_ns / 20)
        add_unexplained(&texts[UNEXPLAINED], analysis);

    if (analysis->worker_ns / trace->ranks.count > analysis->run_ns / 20)
        text_add(
            &texts[WORKERS],
            "Worker threads call MPI, and the trace does not show when a main thread waits for "
            "them. The ideal time may be too long, and the critical path may miss their work.");

    for (size_t i = 0; i < WARNINGS; i++) {
        if (texts[i].length)
            warn(context, &texts[i]);
        text_free(&texts[i]);
    }
}
