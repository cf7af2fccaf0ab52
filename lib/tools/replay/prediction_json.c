#include "tools/replay/prediction.h"

#include "table/json.h"

static void write_times(struct json_stream *json, double measured, double predicted) {
    json_stream_number(json, "measured", measured);
    json_stream_number(json, "predicted", predicted);
}

static void write_regions(struct json_stream *json, const struct job *job,
                          const struct job_comparison *comparison) {
    json_stream_open(json, "regions", '[');
    for (uint32_t i = 1; i < comparison->rows.count; i++) {
        const struct comparison_row *row = &comparison->rows.items[i];
        json_stream_open_line(json, NULL, '{');
        json_stream_path(json, job->trace.paths, row->path);
        write_times(json, row->measured, row->predicted);
        json_stream_open(json, "self", '{');
        write_times(json, row->measured_self, row->predicted_self);
        json_stream_close(json, '}');
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
}

static void write_job(struct json_stream *json, const struct prediction *prediction,
                      uint32_t index) {
    const struct job *job = &prediction->workload.jobs.items[index];
    const struct job_comparison *comparison = &prediction->jobs[index];
    json_stream_open_line(json, NULL, '{');
    json_stream_string(json, "trace", job->name);
    json_stream_count(json, "ranks", job->trace.ranks.count);
    write_times(json, job_measured_seconds(job),
                prediction->outcomes[RUN_AS_ASKED]->jobs[index].seconds);
    json_stream_open(json, "mpi", '{');
    write_times(json, comparison->measured_mpi, comparison->predicted_mpi);
    json_stream_close(json, '}');
    json_stream_count(json, "events", job->trace.events);
    json_stream_count(json, "messages", job->messages);
    json_stream_count(json, "collectives", job->collectives);
    json_stream_open(json, "not_replayed", '[');

    for (uint32_t i = 0; i < job->omissions.count; i++) {
        const struct omission *omission = &job->omissions.items[i];
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "function", omission->function);
        json_stream_count(json, "count", omission->count);
        json_stream_string(json, "reason", omission_reasons[omission->reason]);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    write_regions(json, job, comparison);
    json_stream_close(json, '}');
}

static void write_sweep(struct json_stream *json, const struct prediction *prediction,
                        struct text *scratch) {
    static const char *const bounds[] = {"neither", "latency", "bandwidth"};
    const struct sweep *sweep = &prediction->sweep;
    struct outcome *const *outcomes = prediction->outcomes;

    json_stream_open_line(json, "sweep", '{');
    json_stream_string(json, "parameter", sweep->name);
    json_stream_string(json, "bound", bounds[prediction->bound]);
    json_stream_string(json, "text", text_string(&prediction->verdict));
    json_stream_number(json, "without_latency", outcomes[RUN_WITHOUT_LATENCY]->seconds);
    json_stream_number(json, "without_bandwidth", outcomes[RUN_WITHOUT_BANDWIDTH]->seconds);
    json_stream_open(json, "points", '[');

    for (uint32_t point = 0; point < sweep->count; point++) {
        const struct outcome *outcome = outcomes[RUN_FIRST_POINT + point];
        text_truncate(scratch, 0);
        quantity_add(scratch, sweep->rule.kind, sweep->values[point]);
        json_stream_open_line(json, NULL, '{');
        json_stream_number(json, "value", sweep->values[point]);
        json_stream_string(json, "label", text_string(scratch));
        json_stream_number(json, "predicted", outcome->seconds);
        json_stream_open(json, "jobs", '[');

        for (uint32_t job = 0; job < prediction->workload.jobs.count; job++)
            json_stream_number(json, NULL, outcome->jobs[job].seconds);

        json_stream_close(json, ']');
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    json_stream_close(json, '}');
}

bool prediction_write_json(FILE *out, const void *source) {
    const struct prediction *prediction = source;
    const struct outcome *outcome = prediction->outcomes[RUN_AS_ASKED];
    struct json_stream json = {.out = out};
    struct text scratch = {0};

    network_describe(&scratch, &prediction->scenario.network);
    json_stream_open(&json, NULL, '{');
    json_stream_count(&json, "format", 1);
    write_times(&json, prediction->measured, outcome->seconds);
    json_stream_string(&json, "network", text_string(&scratch));

    if (*outcome->shape)
        json_stream_string(&json, "shape", outcome->shape);
    json_stream_count(&json, "nodes", outcome->nodes);
    json_stream_count(&json, "nodes_used", outcome->nodes_used);
    json_stream_string(&json, "mapping", prediction->workload.mapping.name);

    if (prediction->changes.length)
        json_stream_string(&json, "options", text_string(&prediction->changes));
    json_stream_open(&json, "notes", '[');

    for (uint32_t i = 0; i < prediction->notes.count; i++)
        json_stream_string(&json, NULL, text_string(&prediction->notes.items[i]));

    json_stream_close(&json, ']');
    json_stream_open(&json, "jobs", '[');

    for (uint32_t job = 0; job < prediction->workload.jobs.count; job++)
        write_job(&json, prediction, job);

    json_stream_close(&json, ']');
    if (prediction->sweep.count)
        write_sweep(&json, prediction, &scratch);
    json_stream_close(&json, '}');
    fputc('\n', out);

    bool done = json_stream_finish(&json) && !scratch.failed;
    text_free(&scratch);
    return done;
}
