/* The option of the OpenMP mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"profile.openmp", RANKTAP_BOOL, NULL, "Time each parallel region, its imbalance and its overhead, and the serial code between them"},
    {0}};
/* clang-format on */

static const struct option_value diagnose[] = {{"profile.openmp", "true"}, {0}};

const struct mode_options openmp_options = {
    .name = "openmp",
    .help = "OpenMP's parallel regions",
    .options = options,
    .diagnose = diagnose,
};
