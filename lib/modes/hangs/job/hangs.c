/* The hangs mode: keeps in the journal what is needed to explain a job that hangs or dies. */
#include "job/core/job_mode.h"

static bool hangs_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                       void **state) {
    if (!host->enabled(channel, "hangs") || !spec_leaves_profile(channel->spec))
        return false;

    *state = channel; /* The hooks that use it run only while the channel is open. */
    return true;
}

static const struct ranktap_mode hangs_mode = {
    .abi = RANKTAP_MODE_ABI,
    .name = "hangs",
    .open = hangs_open,
};

const struct job_mode hangs_job = {
    .order = 95,
    .mode = &hangs_mode,
};
