/* The options and configs of the CUDA mode. */
#include "modes/cuda/activity_report.h"
#include "modes/cuda/names.h"
#include "spec/spec.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"profile.cuda", RANKTAP_BOOL, NULL, "CUDA runtime calls become regions"},
    {"cuda.gputime", RANKTAP_BOOL, NULL, "The GPU time of the kernels and copies that each region launched"},
    {"cuda.memcpy", RANKTAP_BOOL, NULL, "The bytes that each region copied to and from the GPU"},
    {"show_kernels", RANKTAP_BOOL, NULL, "With either of those two, each kernel is a leaf under the place that launched it"},
    {0}};

#define ACTIVITY_OPTIONS \
    {"profile.cuda", RANKTAP_BOOL, "true", "CUDA runtime calls become regions"}, \
    {"cuda.gputime", RANKTAP_BOOL, "true", "The GPU time that each region launched"}

static const struct ranktap_option report_options[] = {
    TEXT_REPORT_OPTIONS("stderr"),
    ACTIVITY_OPTIONS,
    {0}};

static const struct ranktap_option profile_options[] = {
    EACH_RANK_OPTIONS("cuda_profile"),
    {"node.order", RANKTAP_BOOL, "true", "A column of first-visit order"},
    {"show_kernels", RANKTAP_BOOL, "true", "Each kernel is a leaf under the call that launched it"},
    ACTIVITY_OPTIONS,
    {0}};
/* clang-format on */

static const struct config configs[] = {
    {.name = "cuda-activity-report",
     .help = "The region tree with GPU times, as text",
     .output = OUTPUT_MODE_REPORT,
     .options = report_options,
     .write_text = activity_report_write},
    {.name = "cuda-activity-profile",
     .help = "A profile with GPU times for each region, kernel and rank",
     .output = OUTPUT_EACH_RANK,
     .options = profile_options},
    {0}};

static enum plugin_need plugin_need(const struct spec_channel *channel) {
    bool wanted = spec_enabled(channel, "profile.cuda") || spec_enabled(channel, "cuda.gputime") ||
                  spec_enabled(channel, "cuda.memcpy");
    return wanted ? PLUGIN_NEEDED : PLUGIN_UNNEEDED;
}

const struct mode_options cuda_options = {
    .name = "cuda",
    .help = "CUDA calls, kernels and copies, through CUPTI; needs the cuda plug-in",
    .options = options,
    .configs = configs,
    .plugin_need = plugin_need,
    .without_plugin = GPU_LEFT_OUT,
};
