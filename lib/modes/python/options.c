/* The option of Python's frames. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"python", RANKTAP_BOOL, "true", "In samples and call sites, show Python's functions and lines in place of the interpreter's"},
    {0}};
/* clang-format on */

const struct mode_options python_options = {
    .name = "python", .help = "Python's functions and lines", .options = options};
