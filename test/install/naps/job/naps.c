#include "job/core/host.h"
#include "job/core/job_mode.h"

#include <time.h>
#include <unistd.h>

static uint32_t nap;

EXPORT int usleep(useconds_t microseconds) {
    struct timespec length = {microseconds / 1000000, microseconds % 1000000 * 1000L};
    bool entered = nap && runtime_host.enter(nap);
    int result = nanosleep(&length, NULL);
    if (entered)
        runtime_host.leave(nap);
    return result;
}

static bool naps_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                      void **state) {
    (void)state;
    if (!host->enabled(channel, "naps"))
        return false;

    nap = host->frame_type("naps.call", "usleep", RANKTAP_LIBRARY_CALL);
    host->show(channel, "naps.call", RANKTAP_IN_TREE);
    return true;
}

static const struct ranktap_mode mode = {
    .abi = RANKTAP_MODE_ABI, .name = "naps", .open = naps_open};

const struct job_mode naps_job = {.order = 100, .mode = &mode};
