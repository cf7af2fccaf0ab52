/* The option of the timeline mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"timeline", RANKTAP_BOOL, NULL, "Record each rank's peak memory and CPU use, and how it spends its time as the run goes on"},
    {0}};
/* clang-format on */

static const struct option_value diagnose[] = {{"timeline", "true"}, {0}};

const struct mode_options timeline_options = {
    .name = "timeline",
    .help = "The run over time",
    .options = options,
    .diagnose = diagnose,
};
