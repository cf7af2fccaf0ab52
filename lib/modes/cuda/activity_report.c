#include "modes/cuda/activity_report.h"

#include "modes/cuda/names.h"
#include "summary/caliper_text.h"

static void add_headings(struct table *table, const struct caliper_layout *layout) {
    static const char *const one_rank[] = {"Host Time", "GPU Time", "GPU %"};
    static const char *const across[] = {"Avg Host Time", "Max Host Time", "Avg GPU Time",
                                         "Max GPU Time", "GPU %"};
    if (layout->one_rank)
        caliper_table_add_columns(table, one_rank, COUNT_OF(one_rank));
    else
        caliper_table_add_columns(table, across, COUNT_OF(across));
}

static void add_times(struct table *table, const struct profile *profile, uint32_t node,
                      const struct caliper_layout *layout) {
    struct spread times[] = {caliper_spread_at(profile, node, METRIC_TIME),
                             caliper_spread_at(profile, node, GPU_TIME)};

    for (size_t i = 0; i < COUNT_OF(times); i++) {
        caliper_table_add_seconds(table, times[i].avg);
        if (!layout->one_rank)
            caliper_table_add_seconds(table, times[i].max);
    }
    caliper_table_add_number(table, 6, 100 * times[1].sum / times[0].sum);
}

void activity_report_write(const struct profile *profile, const struct spec_channel *channel,
                           struct text *text) {
    struct caliper_tree_options options = {
        .layout = caliper_layout_of(channel), .add_headings = add_headings, .add_times = add_times};
    caliper_text_tree(profile, &options, text);
}
