#include "tools/analyze/passes.h"

#include "tools/analyze/analysis_findings.h"
#include "tools/analyze/blame.h"
#include "tools/analyze/causes.h"
#include "tools/analyze/critical.h"
#include "tools/analyze/ideal.h"

#include <math.h>
#include <stdlib.h>

static void count_message_bytes(struct analysis *analysis) {
    const struct trace *trace = analysis->trace;
    for (uint32_t i = 0; i < trace->operations.count; i++) {
        const struct trace_operation *send = &trace->operations.items[i];
        if (send->kind == TRACE_SEND && send->match != TRACE_NONE)
            analysis->message_bytes += send->sent_bytes;
    }
}

/* Whether the call may wait for ranks that the trace does not name. */
static bool hides_waiting(const struct trace *trace, const struct trace_call *call) {
    enum function_role role = trace->roles[call->path];
    TRACE_EACH (i, call->actions) {
        if (trace->operations.items[trace->actions.items[i].operation].neighbors)
            return true;
    }

    return role == ROLE_POLLING ||
           (!call->actions.count && (role == ROLE_SYNCHRONISING || role == ROLE_COLLECTIVE));
}

static uint64_t time_in_call(const struct trace_rank *rank, const struct trace_call *call) {
    uint64_t ns = trace_within_run(rank, call->end_ns) - trace_within_run(rank, call->begin_ns);
    return MIN(call->inside_ns, ns);
}

/* As in a profile, a rank's time in MPI is that of the thread that is longest in it. */
static const struct trace_thread *find_busiest_caller(struct analysis *analysis,
                                                      const struct trace_rank *rank) {
    const struct trace *trace = analysis->trace;
    const struct trace_thread *busiest = &trace->threads.items[rank->threads.first];
    uint64_t longest_ns = 0;

    TRACE_EACH (thread, rank->threads) {
        uint64_t ns = 0;
        TRACE_EACH (i, trace->threads.items[thread].calls)
            ns += time_in_call(rank, &trace->calls.items[i]);

        analysis->worker_ns += thread == rank->threads.first ? 0 : ns;
        if (ns > longest_ns) {
            longest_ns = ns;
            busiest = &trace->threads.items[thread];
        }
    }

    return busiest;
}

static void measure_rank(struct analysis *analysis, const struct trace_rank *rank) {
    const struct trace *trace = analysis->trace;
    const struct trace_thread *busiest = find_busiest_caller(analysis, rank);
    uint64_t work_ns = rank->end_ns - rank->begin_ns;

    TRACE_EACH (i, busiest->calls) {
        const struct trace_call *call = &trace->calls.items[i];
        uint64_t ns = time_in_call(rank, call);
        work_ns -= ns;

        if (!ns || !hides_waiting(trace, call))
            continue;

        analysis->unexplained_ns += ns;
        if (!analysis->longest_unexplained || ns > analysis->longest_unexplained->inside_ns)
            analysis->longest_unexplained = call;
    }

    analysis->mean_work_ns += (double)work_ns / trace->ranks.count;
    analysis->most_work_ns = fmax(analysis->most_work_ns, (double)work_ns);
    if (isnan(rank->clock.error_ns) || rank->clock.error_ns > analysis->clock_error_ns)
        analysis->clock_error_ns = rank->clock.error_ns;

    TRACE_EACH (thread, rank->threads) {
        TRACE_EACH (i, trace->threads.items[thread].marks) {
            const struct trace_mark *mark = &trace->marks.items[i];
            if (mark->kind != MARK_FLUSH && mark->kind != MARK_PAUSE)
                continue;

            uint64_t ns = trace_within_run(rank, mark->end_ns) - trace_within_run(rank, mark->ns);
            if (mark->kind == MARK_FLUSH)
                analysis->flush_ns += ns;
            else
                analysis->pause_ns += ns;
        }
    }
}

bool analysis_build(struct analysis *analysis, const struct trace *trace, struct profile *profile,
                    bool show_progress) {
    *analysis = (struct analysis){.trace = trace, .run_ns = trace->end_ns - trace->begin_ns};
    struct progress progress = {.label = show_progress ? "Analysing" : NULL};
    progress_show(&progress, 0, 1);
    count_message_bytes(analysis);
    analysis->skew = skew_find(trace);
    analysis->unmatched = trace->faults.unmatched_sends + trace->faults.unmatched_receives;

    for (uint32_t i = 0; i < trace->collectives.count; i++)
        analysis->collectives += trace->collectives.items[i].whole;

    for (uint32_t i = 0; i < trace->ranks.count; i++)
        measure_rank(analysis, &trace->ranks.items[i]);

    struct wait *waits = ideal_time(trace, &analysis->ideal_ns)
                             ? calloc((size_t)trace->calls.count + 1, sizeof *waits)
                             : NULL;
    if (waits)
        waits_find(trace, waits);

    bool done = waits && blame_waits(analysis, waits, &progress) &&
                critical_path_follow(analysis, waits) &&
                (!profile || causes_find(analysis, profile)) && analysis_find(analysis);
    free(waits);
    progress_end(&progress);
    return done;
}
