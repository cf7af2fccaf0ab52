/* The options of the time mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"region.count", RANKTAP_BOOL, NULL, "Columns of calls"},
    {"region.stats", RANKTAP_BOOL, NULL, "The shortest, mean and longest single visit"},
    {"node.order", RANKTAP_BOOL, NULL, "A column of first-visit order, in .cali files"},
    {0}};
/* clang-format on */

const struct mode_options time_options = {
    .name = "time",
    .help = "Time and calls of every region",
    .options = options,
};
