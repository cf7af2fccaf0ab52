/* The options of the Global Arrays mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"profile.ga", RANKTAP_BOOL, NULL, "Global Arrays calls, and their traffic by array and owner; link with ranktap-ga"},
    {"ga.period", RANKTAP_COUNT, "1", "Time one in this many operations on arrays; counts and bytes stay exact"},
    {0}};
/* clang-format on */

const struct mode_options ga_options = {
    .name = "ga",
    .help = "Global Arrays operations, by region and by array",
    .options = options,
};
