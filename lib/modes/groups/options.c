/* The option of the groups mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"comm.groups", RANKTAP_BOOL, NULL, "Time, calls and bytes by communicator, and the roles of ranks that run different code"},
    {0}};
/* clang-format on */

static const struct option_value diagnose[] = {{"comm.groups", "true"}, {0}};

const struct mode_options groups_options = {
    .name = "groups",
    .help = "Communicators, and the roles of ranks",
    .options = options,
    .diagnose = diagnose,
};
