/* The options of the memory mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"mem.highwatermark", RANKTAP_BOOL, NULL, "The most resident memory during each region"},
    {0}};
/* clang-format on */

const struct mode_options memory_options = {
    .name = "memory",
    .help = "Resident memory, as the kernel counts it",
    .options = options,
};
