/* NVTX both ways: the nvtx config turns regions into ranges, and profile.nvtx ranges into regions.
 */
#include "spec/spec.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"profile.nvtx", RANKTAP_BOOL, NULL, "NVTX ranges become regions"},
    {0}};

static const struct ranktap_option config_options[] = {
    {"aggregate_across_ranks", RANKTAP_BOOL, "false", "There is nothing to merge"},
    {0}};
/* clang-format on */

static const struct config configs[] = {
    {.name = "nvtx",
     .other_name = "nvprof",
     .help = "Nothing is written: regions become NVTX ranges, for Nsight",
     .output = OUTPUT_NONE,
     .options = config_options},
    {0}};

static enum plugin_need plugin_need(const struct spec_channel *channel) {
    return channel->config == &configs[0] ? PLUGIN_NEEDED : PLUGIN_UNNEEDED;
}

static const struct option_value diagnose[] = {{"profile.nvtx", "true"}, {0}};

const struct mode_options nvtx_options = {
    .name = "nvtx",
    .help = "NVIDIA's ranges",
    .options = options,
    .diagnose = diagnose,
    .configs = configs,
    .plugin_need = plugin_need,
};
