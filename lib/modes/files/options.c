/* The option of the files mode. */
#include "spec/mode_options.h"
#include "spec/spec.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"profile.io", RANKTAP_BOOL, NULL, "Time, calls and bytes for each file, by region and call site"},
    {0}};
/* clang-format on */

static const struct option_rule rules[] = {
    {.name = "profile.io",
     .has_effect = spec_leaves_profile,
     .remedy = "use a config that writes a profile, such as spot"},
    {0}};

static const struct option_value diagnose[] = {{"profile.io", "true"}, {0}};

const struct mode_options files_options = {
    .name = "files",
    .help = "Reading and writing files",
    .options = options,
    .rules = rules,
    .diagnose = diagnose,
};
