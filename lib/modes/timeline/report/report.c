/* Peak memory, CPU use and the run over time in reports. */
#include "modes/timeline/report/excess.h"
#include "modes/timeline/report/findings.h"
#include "summary/unfinished.h"
#include "summary/usage.h"
#include "table/units.h"
#include "tools/report/account.h"
#include "tools/report/text/page.h"

#include <math.h>
#include <stdlib.h>

static void add_to_account(struct account *account, const struct summary *summary) {
    bool ignored = false; /* Without the bins, the whole run's proportions do. */
    struct timeline *timeline = timeline_read(summary, &ignored);
    double in_mpi = timeline ? timeline_queueing_in_mpi(timeline) : summary->mpi_share;
    free(timeline);

    account_add_queueing(account, summary, usage_share_of_time(summary, METRIC_QUEUED), in_mpi);
}

/* Other modes learn of queueing only as a run ends. */
static void notice_crowding_of_unfinished_run(struct diagnosis *diagnosis) {
    if (!run_is_complete(diagnosis->profile))
        diagnosis->crowded |=
            usage_share_of_time(diagnosis->summary, METRIC_QUEUED) >= CROWDED_QUEUEING;
}

/* 0 if the run has no uneven start. */
static uint32_t startup_bins(const struct timeline *timeline) {
    struct excess excess = excess_of_rank(timeline, PROFILE_NONE);
    return excess_find_startup(&excess).bins;
}

static void add_startup(struct figures *figures, const struct summary *summary) {
    struct timeline *timeline = timeline_read(summary, &figures->lost.failed);
    uint32_t bins = timeline ? startup_bins(timeline) : 0;

    if (bins) {
        struct text *text = page_figure(figures, "Start-up");
        text_add(text, "uneven for the first ");
        units_add_time(text, bins * timeline->width_ns);
        text_add(text, "; after that, ");
        units_add_percent(text, timeline_mpi_share(timeline, bins));
        text_add(text, " of the time is in MPI");
    }

    free(timeline);
}

static void add_peak_memory(struct figures *figures, const struct summary *summary) {
    struct spread bytes = usage_of(summary, METRIC_PEAK_MEMORY);
    if (!bytes.ranks)
        return;

    struct text *text = page_figure(figures, "Peak memory");
    units_add_bytes(text, bytes.max);
    if (bytes.ranks < 2)
        return;

    if (bytes.max_rank != PROFILE_NONE)
        text_printf(text, " on rank %u", bytes.max_rank);
    text_add(text, "; average ");
    units_add_bytes(text, bytes.avg);
    text_add(text, ", sum ");
    units_add_bytes(text, bytes.sum);
}

static void add_figures(struct figures *figures, const struct summary *summary) {
    add_startup(figures, summary);
    add_peak_memory(figures, summary);

    double cores = usage_share_of_time(summary, METRIC_CPU);
    if (!isnan(cores))
        text_printf(page_figure(figures, "CPU use"), "%.0f%% of a core%s", 100 * cores,
                    summary->ranks > 1 ? " for each rank" : "");
}

/* Seconds in each bin: the average rank's, or the busiest's. */
static void write_bins(struct json_stream *json, const char *key, const struct timeline *timeline,
                       const struct bin_values *bins, uint32_t ranks, bool of_busiest) {
    json_stream_open(json, key, '[');
    for (uint32_t i = 0; i < timeline->bins; i++) {
        double ns = of_busiest ? bins[i].max : bins[i].sum / ranks;
        json_stream_number(json, NULL, roundl(ns / 1000) / 1e6L);
    }

    json_stream_close(json, ']');
}

static void write_parts(struct json_stream *json, const char *key, const struct timeline *timeline,
                        const struct timeline_group *group, bool of_busiest) {
    json_stream_open(json, key, '{');
    for (uint32_t i = 0; i < timeline->part_count; i++)
        write_bins(json, timeline->part_keys[i], timeline, group->parts[i], group->ranks,
                   of_busiest);
    json_stream_close(json, '}');
}

static void write_group(struct json_stream *json, const struct timeline *timeline,
                        const struct timeline_group *group) {
    json_stream_open_line(json, NULL, '{');
    json_stream_count(json, "first_rank", group->first_rank);
    json_stream_count(json, "ranks", group->ranks);
    json_stream_number(json, "seconds", group->span_sum_ns / group->ranks / UNITS_SECOND);

    write_bins(json, "outside_mpi", timeline, group->work, group->ranks, false);
    if (group->ranks > 1)
        write_bins(json, "most_outside_mpi", timeline, group->work, group->ranks, true);
    if (timeline->has_queueing)
        write_bins(json, "queueing", timeline, group->queued, group->ranks, false);
    if (timeline->part_count)
        write_parts(json, "parts", timeline, group, false);
    if (timeline->part_count && group->ranks > 1)
        write_parts(json, "most_parts", timeline, group, true);

    json_stream_close(json, '}');
}

static void write_timeline(struct json_stream *json, const struct timeline *timeline) {
    json_stream_open_line(json, "timeline", '{');
    json_stream_number(json, "bin_seconds", timeline->width_ns / UNITS_SECOND);
    json_stream_count(json, "ranks_per_group", timeline->ranks_per_group);

    uint32_t startup = startup_bins(timeline);
    if (startup)
        json_stream_number(json, "startup_seconds", startup * timeline->width_ns / UNITS_SECOND);

    json_stream_open(json, "groups", '[');
    for (uint32_t i = 0; i < TIMELINE_GROUPS; i++) {
        if (timeline->groups[i].ranks)
            write_group(json, timeline, &timeline->groups[i]);
    }

    json_stream_close(json, ']');
    json_stream_close(json, '}');
}

static void write_json(struct json_stream *json, const struct summary *summary,
                       const struct render_options *options) {
    (void)options;
    struct spread bytes = usage_of(summary, METRIC_PEAK_MEMORY);
    if (bytes.ranks) {
        json_stream_open_line(json, "peak_memory", '{');
        json_stream_extremes(json, bytes, 1, "max_rank");
        json_stream_number(json, "sum", bytes.sum);
        json_stream_close(json, '}');
    }

    json_stream_number(json, "cpu_use", usage_share_of_time(summary, METRIC_CPU));

    struct timeline *timeline = timeline_read(summary, &json->scratch.failed);
    if (timeline)
        write_timeline(json, timeline);
    free(timeline);
}

const struct report_mode timeline_report = {
    .name = "timeline",
    .order = 85,
    .add_to_account = add_to_account,
    .add_figures = add_figures,
    .write_json = write_json,
    .write_page_json = write_json,
    .find = {[STAGE_MACHINE] = notice_crowding_of_unfinished_run,
             [STAGE_AFTER_BALANCE] = find_moving_imbalance,
             [STAGE_DETAILS] = find_when_work_is_uneven},
    .stored_tables = (const char *const[]){TABLE_USAGE, TABLE_TIMELINE, NULL},
    .private_metric_prefix = "timeline.",
};
