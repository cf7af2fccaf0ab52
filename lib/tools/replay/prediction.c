#include "tools/replay/prediction.h"

#include "table/units.h"
#include "tools/analyze/skew.h"
#include "tools/replay/items.h"
#include "tools/replay/simulations.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A cost binds the code if the run would be this much shorter without it. */
#define BINDING_SHARE 0.1
#define NOTABLE_SHARE 0.01
#define UNLIMITED_FACTOR 1e9

static bool simulate(struct prediction *prediction, struct error *error) {
    const struct sweep *sweep = &prediction->sweep;
    uint32_t count = sweep->count ? RUN_FIRST_POINT + sweep->count : 1, failed;
    struct scenario *scenarios = calloc(RUN_FIRST_POINT + sweep->count, sizeof *scenarios);
    if (!scenarios)
        return error_set(error, "out of memory");

    for (uint32_t run = 0; run < count; run++)
        scenarios[run] = prediction->scenario;

    scenarios[RUN_WITHOUT_LATENCY].network.latency_factor = 0;
    scenarios[RUN_WITHOUT_BANDWIDTH].network.bandwidth_factor = UNLIMITED_FACTOR;

    for (uint32_t point = 0; point < sweep->count; point++)
        *(double *)((char *)&scenarios[RUN_FIRST_POINT + point] + sweep->offset) =
            sweep->values[point];

    bool done = simulations_run(&prediction->workload, scenarios, prediction->outcomes, count,
                                &failed, error);
    if (!done && failed >= RUN_FIRST_POINT) {
        struct text value = {0};
        quantity_add(&value, sweep->rule.kind, sweep->values[failed - RUN_FIRST_POINT]);
        items_add_context(error, "at %s=%s", sweep->name, text_string(&value));
        text_free(&value);
    }

    free(scenarios);
    return done;
}

static bool compare_job(struct job_comparison *comparison, const struct job *job,
                        const struct job_outcome *outcome) {
    const struct profile_node *nodes = job->trace.paths->nodes.items;
    uint32_t count = job->trace.paths->nodes.count, ranks = job->trace.ranks.count;
    struct comparison_row *rows = calloc(count, sizeof *rows);
    bool done = rows;

    for (uint32_t path = count; done && path--;) {
        struct comparison_row *row = &rows[path];
        row->path = path;
        row->measured_self = job->measured_ns[path] / 1e9 / ranks;
        row->predicted_self = outcome->path_seconds[path] / ranks;
        row->measured += row->measured_self;
        row->predicted += row->predicted_self;

        if (!nodes[path].depth)
            continue;

        rows[nodes[path].parent].measured += row->measured;
        rows[nodes[path].parent].predicted += row->predicted;
        if (strcmp(nodes[path].attribute, ATTRIBUTE_MPI) == 0) {
            comparison->measured_mpi += row->measured_self;
            comparison->predicted_mpi += row->predicted_self;
        }
    }

    for (uint32_t path = PROFILE_ROOT; done && path != PROFILE_NONE;
         path = profile_walk(job->trace.paths, PROFILE_ROOT, path))
        if (rows[path].measured > 0 || rows[path].predicted > 0 || path == PROFILE_ROOT) {
            done = ARRAY_ADD(comparison->rows);
            if (done)
                comparison->rows.items[comparison->rows.count - 1] = rows[path];
        }

    free(rows);
    return done;
}

/* `job` is NULL for all. `noun` may be NULL; else the note is only for a count above 0, and begins
 * with it. */
static bool add_note(struct prediction *prediction, const struct job *job, uint64_t count,
                     const char *noun, const char *words) {
    if (!count)
        return true;

    struct text *note = ARRAY_ADD(prediction->notes);
    if (!note)
        return false;
    if (job && prediction->workload.jobs.count > 1)
        text_printf(note, "Job %td: ", job - prediction->workload.jobs.items + 1);
    if (noun)
        units_add_counted(note, count, noun);

    text_add(note, words);
    return !note->failed;
}

/* 0 unless they took long enough to deserve a note. */
static uint64_t count_flushes(const struct job *job) {
    uint64_t flushes = 0, ns = 0;
    for (uint32_t i = 0; i < job->trace.marks.count; i++) {
        const struct trace_mark *mark = &job->trace.marks.items[i];
        if (mark->kind == MARK_FLUSH && mark->ns >= job->whatif.from_ns &&
            mark->ns < job->whatif.to_ns) {
            flushes++;
            ns += mark->end_ns - mark->ns;
        }
    }

    return (double)ns / 1e9 / job->trace.ranks.count > NOTABLE_SHARE * job_measured_seconds(job)
               ? flushes
               : 0;
}

static bool has_pause(const struct job *job) {
    for (uint32_t i = 0; i < job->trace.marks.count; i++) {
        const struct trace_mark *mark = &job->trace.marks.items[i];
        if (mark->kind == MARK_PAUSE && mark->end_ns > job->whatif.from_ns &&
            mark->ns < job->whatif.to_ns)
            return true;
    }

    return false;
}

static bool add_notes(struct prediction *prediction, const struct job *job) {
    uint64_t run_ns = job->trace.end_ns - job->trace.begin_ns;
    bool skewed = skew_find(&job->trace).worst_ns > run_ns / 100;

    return add_note(prediction, job, skewed, NULL,
                    "The ranks' clocks are skewed by over 1% of the run, and the measured and "
                    "predicted times may be wrong by the skew; 'ranktap analyze' measures it.") &&
           add_note(prediction, job, count_flushes(job), "pause",
                    " to write the trace took over 1% of the run, and count as computation.") &&
           add_note(prediction, job, job->trace.cut_short != NULL, NULL,
                    "Recording stopped early, so only the run up to there is replayed.") &&
           add_note(
               prediction, job, has_pause(job), NULL,
               "Recording was paused. That time counts as computation, and the MPI calls in it "
               "are not replayed; a --window leaves it out.") &&
           add_note(prediction, job, job->threaded, NULL,
                    "Several threads communicate. Their calls are woven into the main thread, "
                    "whose own waiting for them cannot shorten.") &&
           add_note(prediction, job, job->across_groups, "collective",
                    " on intercommunicators ran as if the two groups were one.") &&
           add_note(prediction, job, job->whatif.passes > 1 ? job->unrepeated : 0, "transfer",
                    " lay partly outside the repeated loop, and ran only once.") &&
           add_note(
               prediction, job, job->trace.faults.unknown_requests, "request",
               " completed without having been posted in the trace. Receives and collectives among "
               "them begin where they end, and sends are not replayed.");
}

static bool note_duplex(struct prediction *prediction) {
    const struct network *network = &prediction->scenario.network;
    bool swept = prediction->sweep.count &&
                 prediction->sweep.offset == offsetof(struct scenario, network.duplex);
    return add_note(prediction, NULL, (network->duplex || swept) && network->kind != NETWORK_FLAT,
                    NULL, "Only a flat network can have a duplex limit, so there is none here.");
}

static void find_bound(struct prediction *prediction) {
    double seconds = prediction->outcomes[RUN_AS_ASKED]->seconds;
    double latency = fmax(0, 1 - prediction->outcomes[RUN_WITHOUT_LATENCY]->seconds / seconds);
    double bandwidth = fmax(0, 1 - prediction->outcomes[RUN_WITHOUT_BANDWIDTH]->seconds / seconds);

    if (fmax(latency, bandwidth) < BINDING_SHARE)
        prediction->bound = BOUND_NEITHER;
    else
        prediction->bound = latency > bandwidth ? BOUND_LATENCY : BOUND_BANDWIDTH;

    static const char *const causes[] = {"neither latency nor bandwidth", "latency", "bandwidth"};
    text_printf(&prediction->verdict,
                "On this network the code is bound by %s: it would take %.1f%% less time with no "
                "cost per message, and %.1f%% less with no cost per byte.",
                causes[prediction->bound], 100 * latency, 100 * bandwidth);
}

bool prediction_run(struct prediction *prediction, struct error *error) {
    if (!simulate(prediction, error))
        return false;

    prediction->jobs = calloc(prediction->workload.jobs.count, sizeof *prediction->jobs);
    bool done = prediction->jobs && note_duplex(prediction);
    for (uint32_t i = 0; done && i < prediction->workload.jobs.count; i++) {
        const struct job *job = &prediction->workload.jobs.items[i];
        prediction->measured = fmax(prediction->measured, job_measured_seconds(job));
        done =
            compare_job(&prediction->jobs[i], job, &prediction->outcomes[RUN_AS_ASKED]->jobs[i]) &&
            add_notes(prediction, job);
    }

    if (prediction->sweep.count)
        find_bound(prediction);
    return (done && !prediction->verdict.failed) || error_set(error, "out of memory");
}

void prediction_free(struct prediction *prediction) {
    for (uint32_t i = 0; i < prediction->workload.jobs.count; i++) {
        job_free(&prediction->workload.jobs.items[i]);
        if (prediction->jobs)
            free(prediction->jobs[i].rows.items);
    }

    for (size_t i = 0; i < COUNT_OF(prediction->outcomes); i++)
        outcome_free(prediction->outcomes[i]);

    for (uint32_t i = 0; i < prediction->notes.count; i++)
        text_free(&prediction->notes.items[i]);

    free(prediction->notes.items);
    free(prediction->jobs);
    free(prediction->workload.jobs.items);
    mapping_free(&prediction->workload.mapping);
    text_free(&prediction->changes);
    text_free(&prediction->verdict);
}
