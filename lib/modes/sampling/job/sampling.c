/* The mode of sampling and call sites. The MPI wrappers record the sites; this names them. */
#include "job/core/job_mode.h"
#include "modes/sampling/job/naming.h"
#include "modes/sampling/job/sampled_threads.h"
#include "modes/sampling/job/sampler.h"
#include "modes/sampling/symbols_plugin.h"

#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const struct ranktap_column profile_columns[] = {
    {"count", "", "", "sampled.count", RANKTAP_EACH_RANK, RANKTAP_UINT, 0},
    {"scount", "time", "sec", "sampled.self", RANKTAP_EACH_RANK, RANKTAP_DOUBLE, 9},
    {"min#aggregate.slot", "Node order", "", "", RANKTAP_ORDER, RANKTAP_UINT, 0}};
/* clang-format on */

static void drain(void *state) {
    (void)state;
    sampler_drain();
}

static bool sampling_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                          void **state) {
    const char *sites = host->option(channel, "mpi.callsites");
    bool samples = host->enabled(channel, "sampling");

    channel->site_depth = sites ? (uint32_t)strtoul(sites, NULL, 10) : 0;
    if (channel->follows_communicators && !channel->site_depth)
        channel->site_depth = 1;
    if (samples || channel->site_depth)
        host->profile_mpi(channel, false);

    if (strcmp(host->config(channel), "sample-profile") == 0) {
        for (size_t i = 0; i < COUNT_OF(profile_columns); i++)
            host->column(channel, &profile_columns[i]);
    }

    symbols_plugin_attach(); /* Another mode may want names before the first flush. */

    *state = channel; /* The hooks that use it run only while the channel is open. */
    host->before_flush(channel, drain);
    return samples && sampler_open(channel);
}

static void sampling_recording(void *state, bool on) { sampler_set_started(state, on); }

static void sampling_mpi_start(void *state, struct ranktap_channel *channel, bool done) {
    (void)state, (void)channel, (void)done;
    sampler_notice_mpi();
}

static const struct ranktap_mode sampling_mode = {.abi = RANKTAP_MODE_ABI,
                                                  .name = "sampling",
                                                  .open = sampling_open,
                                                  .mpi_start = sampling_mpi_start,
                                                  .recording = sampling_recording};

const struct job_mode sampling_job = {.order = 70,
                                      .mode = &sampling_mode,
                                      .thread_created = sampled_threads_add_self,
                                      .before_view = naming_begin,
                                      .after_view = naming_end};
