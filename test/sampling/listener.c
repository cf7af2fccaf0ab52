/* A plug-in that takes samples, and leaves what it saw in the metadata. */
#include <ranktap/mode.h>
#include <stdio.h>
#include <string.h>

static const struct ranktap_host *host;
static uint64_t total_ns, latest_ticks, first_code;
static bool out_of_order;

static void take(void *state, const struct ranktap_sample *sample) {
    (void)state;
    if (sample->mpi_thread || sample->in_mpi)
        return;
    out_of_order |= sample->ticks < latest_ticks || !sample->thread_id || !sample->stack;
    latest_ticks = sample->ticks;
    if ((total_ns += sample->ns) < 100000000)
        first_code = sample->codes[sample->depth - 1];
}

static bool open_mode(const struct ranktap_host *given, struct ranktap_channel *channel,
                      void **state) {
    (void)state;
    host = given;
    host->take_samples(channel, take);
    return host->enabled(channel, "listener");
}

static void flush(void *state, struct ranktap_channel *channel) {
    char seconds[32];
    (void)state;
    snprintf(seconds, sizeof seconds, "%f", out_of_order ? 0 : (double)total_ns / 1e9);
    host->global(channel, "heard", seconds);
    host->global(channel, "outermost", host->name_code(first_code));
}

static const struct ranktap_option options[] = {{"listener", RANKTAP_BOOL, NULL, "Listen"}, {0}};
const struct ranktap_mode ranktap_mode = {.abi = RANKTAP_MODE_ABI,
                                          .name = "listener",
                                          .help = "",
                                          .options = options,
                                          .open = open_mode,
                                          .flush = flush};
