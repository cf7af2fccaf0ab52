/* The loop-report config, and spot's options for loops. */
#include "modes/loops/loop_report.h"
#include "spec/mode_options.h"

/* clang-format off */
#define ROW_OPTIONS(prefix) \
    {"timeseries.maxrows", RANKTAP_COUNT, "20", "The most rows for a loop; 0 means the limit, 4096"}, \
    {prefix "iteration_interval", RANKTAP_COUNT, NULL, "Iterations in a row, doubled until the rows fit; replaces the time interval"}, \
    {prefix "time_interval", RANKTAP_SECONDS, "0.5", "The least time that a row covers"}, \
    {prefix "target_loops", RANKTAP_NAMES, NULL, "The loops to follow, written like include_regions. Default: the outermost"}

static const struct ranktap_option options[] = {
    {"timeseries", RANKTAP_BOOL, NULL, "Records of the progress of marked loops"},
    ROW_OPTIONS("timeseries."),
    {0}};

static const struct ranktap_option report_options[] = {
    TEXT_REPORT_OPTIONS("stdout"),
    {"summary", RANKTAP_BOOL, "true", "A table with a row for each loop"},
    {"timeseries", RANKTAP_BOOL, "true", "A table for each loop, with rows of iterations"},
    ROW_OPTIONS(""),
    {0}};
/* clang-format on */

static const struct config configs[] = {{.name = "loop-report",
                                         .help = "The progress of marked loops, as text",
                                         .output = OUTPUT_MODE_REPORT,
                                         .options = report_options,
                                         .write_text = loop_report_write},
                                        {0}};

const struct mode_options loops_options = {
    .name = "loops",
    .help = "The progress of marked loops. Only spot takes these options",
    .options = options,
    .only_for_config = "spot",
    .configs = configs,
};
