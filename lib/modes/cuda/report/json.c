/* The key "gpu" of the JSON report. */
#include "tools/report/documents/json_sections.h"

#include "modes/cuda/names.h"
#include "modes/cuda/report/gpu.h"
#include "table/units.h"

static void write_values(struct json_stream *json, const struct profile *profile, uint32_t rank) {
    for (int i = 0; i < GPU_VALUES; i++)
        json_stream_number(json, gpu_values[i].key,
                           spread_or_zero(gpu_value(profile, i, rank).sum) /
                               (i == GPU_VALUE_BUSY ? UNITS_SECOND : 1));
}

void json_write_gpu(struct json_stream *json, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    if (!gpu_used_by(summary, summary->rank))
        return;

    json_stream_open_line(json, "gpu", '{');
    write_values(json, profile, summary->rank);
    json_stream_number(
        json, "dropped_records",
        summary_measured(summary, PROFILE_ROOT, profile_find_metric(profile, GPU_DROPPED)).sum);
    json_stream_open(json, "by_rank", '[');

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        if (!gpu_used_by(summary, profile->ranks.items[i].rank))
            continue;
        json_stream_open_line(json, NULL, '{');
        json_stream_count(json, "rank", profile->ranks.items[i].rank);
        write_values(json, profile, profile->ranks.items[i].rank);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    json_stream_open(json, "by_kernel", '[');

    for (uint32_t row = gpu_first_kernel(profile); row != PROFILE_NONE;
         row = profile->nodes.items[row].next_sibling) {
        struct gpu_cost kernel = gpu_cost_at(summary, row);
        if (!(kernel.launches > 0))
            continue;

        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "name", profile->nodes.items[row].name);
        json_stream_number(json, "launches", kernel.launches);
        json_stream_number(json, "time", kernel.time_ns / UNITS_SECOND);
        json_stream_close(json, '}');
    }

    json_stream_close(json, ']');
    json_stream_close(json, '}');
}
