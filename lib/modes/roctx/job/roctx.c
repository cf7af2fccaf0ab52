#include "modes/roctx/job/roctx.h"

#include "job/core/job_mode.h"

struct phase_source roctx_source = {.option = "profile.roctx"};

static bool roctx_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                       void **state) {
    (void)host, (void)state;
    return phases_open(&roctx_source, channel);
}

static const struct ranktap_mode roctx_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "roctx", .open = roctx_open};

const struct job_mode roctx_job = {.order = 90, .mode = &roctx_mode};
