/* The option of the placement mode. */
#include "spec/spec.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"placement", RANKTAP_BOOL, "true", "Record the CPUs that ranks and threads are bound to, in profiles and traces"},
    {0}};
/* clang-format on */

static enum plugin_need plugin_need(const struct spec_channel *channel) {
    if (!spec_enabled(channel, "placement") || !spec_leaves_profile(channel))
        return PLUGIN_UNNEEDED;
    return spec_is_set(channel, "placement") ? PLUGIN_NEEDED : PLUGIN_IF_BUILT;
}

const struct mode_options placement_options = {
    .name = "placement",
    .help = "Where ranks and threads run; needs the placement plug-in",
    .options = options,
    .plugin_need = plugin_need,
};
