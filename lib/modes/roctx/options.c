/* The option of the ROCTx mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"profile.roctx", RANKTAP_BOOL, NULL, "ROCTx ranges become regions"},
    {0}};
/* clang-format on */

static const struct option_value diagnose[] = {{"profile.roctx", "true"}, {0}};

const struct mode_options roctx_options = {
    .name = "roctx", .help = "AMD's ranges", .options = options, .diagnose = diagnose};
