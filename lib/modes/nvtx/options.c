/* The nvtx config. */
#include "spec/spec.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"aggregate_across_ranks", RANKTAP_BOOL, "false", "There is nothing to merge"},
    {0}};
/* clang-format on */

static const struct config configs[] = {
    {.name = "nvtx",
     .other_name = "nvprof",
     .help = "Nothing is written: regions become NVTX ranges, for Nsight",
     .output = OUTPUT_NONE,
     .options = options},
    {0}};

static enum plugin_need plugin_need(const struct spec_channel *channel) {
    return channel->config == &configs[0] ? PLUGIN_NEEDED : PLUGIN_UNNEEDED;
}

const struct mode_options nvtx_options = {
    .name = "nvtx",
    .configs = configs,
    .plugin_need = plugin_need,
};
