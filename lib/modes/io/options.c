/* The options of the I/O mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"io.bytes", RANKTAP_BOOL, NULL, "Both of the next two"},
    {"io.bytes.read", RANKTAP_BOOL, NULL, "Bytes that each region read from files, pipes and sockets"},
    {"io.bytes.written", RANKTAP_BOOL, NULL, "Bytes that each region wrote to them"},
    {0}};
/* clang-format on */

const struct mode_options io_options = {
    .name = "io",
    .help = "Bytes read and written, as the kernel counts them",
    .options = options,
};
