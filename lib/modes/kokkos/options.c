/* The option of the Kokkos mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"profile.kokkos", RANKTAP_BOOL, NULL, "Kokkos's regions, kernels and deep copies become regions"},
    {0}};
/* clang-format on */

static const struct option_value diagnose[] = {{"profile.kokkos", "true"}, {0}};

const struct mode_options kokkos_options = {
    .name = "kokkos", .help = "Kokkos's phases", .options = options, .diagnose = diagnose};
