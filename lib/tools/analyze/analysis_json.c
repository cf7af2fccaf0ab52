/* The JSON of `ranktap analyze`. */
#include "tools/analyze/analysis.h"

#include "table/units.h"
#include "tools/report/documents/json_sections.h"

enum { ANALYSIS_FORMAT = 1 };

static void write_seconds(struct json_stream *json, const char *key, profile_number ns) {
    json_stream_number(json, key, ns / UNITS_SECOND);
}

static void write_warning(void *json, struct text *warning) {
    json_stream_string(json, NULL, text_string(warning));
}

static void write_checks(struct json_stream *json, const struct analysis *analysis) {
    const struct trace *trace = analysis->trace;
    json_stream_count(json, "messages", trace->messages);
    json_stream_count(json, "bytes", analysis->message_bytes);
    json_stream_count(json, "unmatched", analysis->unmatched);
    json_stream_count(json, "collectives", analysis->collectives);
    json_stream_open_line(json, "checks", '{');

    for (size_t i = 0; i < FAULT_KINDS; i++)
        json_stream_count(json, fault_names[i].key,
                          analysis_fault_count(analysis, &fault_names[i]));

    json_stream_close(json, '}');
    json_stream_open_line(json, "warnings", '[');
    analysis_warn(analysis, write_warning, json);
    json_stream_close(json, ']');
}

static void write_clock(struct json_stream *json, const struct analysis *analysis) {
    const struct trace *trace = analysis->trace;
    json_stream_open_line(json, "clock", '{');
    write_seconds(json, "error_bound", analysis->clock_error_ns);
    json_stream_count(json, "violations", analysis->skew.messages);
    json_stream_count(json, "collective_violations", analysis->skew.collectives);
    write_seconds(json, "worst_violation", analysis->skew.worst_ns);
    json_stream_open(json, "offsets", '[');

    for (uint32_t i = 0; i < trace->ranks.count; i++) {
        const struct trace_rank *rank = &trace->ranks.items[i];
        if (!rank->clock.measured)
            continue;

        json_stream_open_line(json, NULL, '{');
        json_stream_count(json, "rank", i);
        json_stream_string(json, "host", trace->nodes.items[rank->node]);
        write_seconds(json, "seconds", rank->clock.offset_ns);
        json_stream_number(json, "drift", rank->clock.drift);
        write_seconds(json, "error_bound", rank->clock.error_ns);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    json_stream_close(json, '}');
}

static void write_efficiency(struct json_stream *json, const struct analysis *analysis) {
    struct trace_efficiency shares = analysis_efficiency(analysis);
    json_stream_open_line(json, "efficiency", '{');
    json_stream_number(json, "parallel", shares.parallel);
    json_stream_number(json, "load_balance", shares.load_balance);
    json_stream_number(json, "communication", shares.communication);
    json_stream_number(json, "serialisation", shares.serialisation);
    json_stream_number(json, "transfer", shares.transfer);
    json_stream_close(json, '}');
}

/* Closes the object that the caller has opened. */
static void write_culprit(struct json_stream *json, const struct trace *trace,
                          struct culprit culprit) {
    json_stream_count(json, "rank", culprit.rank);
    json_stream_path(json, trace->paths, culprit.path);
    write_seconds(json, "seconds", culprit.ns);
    json_stream_close(json, '}');
}

static void write_waits(struct json_stream *json, const struct analysis *analysis) {
    const struct trace *trace = analysis->trace;
    json_stream_open_line(json, "waits", '[');

    for (uint32_t i = 0; i < analysis->by_cause.count; i++) {
        const struct waits *waits = &analysis->by_cause.items[i];
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "kind", wait_names[waits->kind].key);
        json_stream_path(json, trace->paths, waits->path);
        write_seconds(json, "seconds", waits->ns);
        json_stream_count(json, "caused_by", waits->cause.rank);
        json_stream_count(json, "count", waits->count);
        json_stream_ranks(json, "ranks", &waits->ranks);
        json_stream_open(json, "cause", '{');
        write_culprit(json, trace, waits->cause);
        json_stream_open(json, "origin", '{');
        write_culprit(json, trace, waits->origin);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    json_stream_open_line(json, "origins", '[');

    for (uint32_t i = 0; i < analysis->origins.count; i++) {
        json_stream_open_line(json, NULL, '{');
        write_culprit(json, trace, analysis->origins.items[i]);
    }

    json_stream_close(json, ']');
}

static void write_critical_path(struct json_stream *json, const struct analysis *analysis) {
    json_stream_open_line(json, "critical_path", '{');
    write_seconds(json, "seconds", analysis->critical_ns);
    json_stream_open(json, "regions", '[');

    for (uint32_t i = 0; i < analysis->critical_regions.count; i++) {
        const struct critical_region *region = &analysis->critical_regions.items[i];
        json_stream_open_line(json, NULL, '{');
        write_seconds(json, "average", region->mean_ns);
        write_seconds(json, "imbalance",
                      region->ns > region->mean_ns ? region->ns - region->mean_ns : 0);
        write_culprit(json, analysis->trace,
                      (struct culprit){region->rank, region->path, region->ns});
    }

    json_stream_close(json, ']');
    json_stream_open_line(json, "ranks", '[');

    for (uint32_t i = 0; i < analysis->critical_ranks.count; i++) {
        json_stream_open(json, NULL, '{');
        json_stream_count(json, "rank", analysis->critical_ranks.items[i].rank);
        write_seconds(json, "seconds", analysis->critical_ranks.items[i].ns);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    json_stream_close(json, '}');
}

bool analysis_write_json(FILE *out, const struct analysis *analysis, const char *name) {
    const struct trace *trace = analysis->trace;
    struct json_stream json = {.out = out};

    json_stream_open(&json, NULL, '{');
    json_stream_count(&json, "format", ANALYSIS_FORMAT);
    json_stream_string(&json, "trace", name);
    json_stream_string(&json, "creator", trace->creator);
    json_stream_count(&json, "ranks", trace->ranks.count);
    json_stream_count(&json, "threads", trace->threads.count);
    json_stream_count(&json, "events", trace->events);
    json_stream_bool(&json, "complete", !trace->cut_short);

    write_checks(&json, analysis);
    write_clock(&json, analysis);

    write_seconds(&json, "begin", trace->begin_ns);
    write_seconds(&json, "measured", analysis->run_ns);
    write_seconds(&json, "ideal", analysis->ideal_ns);
    write_seconds(&json, "waiting", analysis->waiting_ns);
    write_seconds(&json, "flushing", analysis->flush_ns);

    write_efficiency(&json, analysis);
    json_write_findings(&json, &analysis->findings, trace->paths);
    write_waits(&json, analysis);
    write_critical_path(&json, analysis);

    json_stream_close(&json, '}');
    fputc('\n', out);
    return json_stream_finish(&json);
}
