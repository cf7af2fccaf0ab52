/* The option of the PETSc mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"profile.petsc", RANKTAP_BOOL, NULL, "PETSc's stages and events become regions"},
    {0}};
/* clang-format on */

static const struct option_value diagnose[] = {{"profile.petsc", "true"}, {0}};

const struct mode_options petsc_options = {
    .name = "petsc", .help = "PETSc's phases", .options = options, .diagnose = diagnose};
