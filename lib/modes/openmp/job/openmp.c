/* The OpenMP mode. */
#include "job/core/job_mode.h"
#include "modes/openmp/job/gomp_imports.h"
#include "modes/openmp/job/gomp_starters.h"
#include "modes/openmp/job/ompt.h"
#include "modes/openmp/job/team.h"
#include "modes/openmp/names.h"

static const struct ranktap_host *host;

static bool openmp_open(const struct ranktap_host *given, struct ranktap_channel *channel,
                        void **state) {
    (void)state;
    if (!given->enabled(channel, "profile.openmp"))
        return false;

    host = given;
    host->profile_mpi(channel, false); /* The efficiencies need it. */
    channel->names_code = true;
    regions_declare(host, channel);
    gomp_imports_redirect(gomp_starters);
    return true;
}

static void openmp_recording(void *state, bool on) {
    (void)state;
    SHARED_STORE(team_channels, on ? team_channels + 1 : team_channels - 1);
}

/* A runtime may start at any time, so only now is it known whether it took us on. */
static void openmp_flush(void *state, struct ranktap_channel *channel) {
    (void)state;
    const char *reason = ompt_reason_for_silence();
    if (reason)
        host->fact(channel, FACT_LEFT_OUT_PREFIX "profile.openmp", reason);
}

static const struct ranktap_mode openmp_mode = {.abi = RANKTAP_MODE_ABI,
                                                .name = "openmp",
                                                .open = openmp_open,
                                                .recording = openmp_recording,
                                                .flush = openmp_flush};

static const struct time_part parts[] = {{PART_SERIAL, team_together_ticks, .is_the_rest = true},
                                         {PART_IMBALANCE, team_imbalance_ticks, false},
                                         {PART_OVERHEAD, team_overhead_ticks, false},
                                         {0}};

const struct job_mode openmp_job = {.order = 80, .mode = &openmp_mode, .time_parts = parts};
