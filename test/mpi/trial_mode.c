/* A plug-in that uses every hook, and declines to open where TRIAL_FAILS is set. */
#include <ranktap/mode.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef TRIAL_ABI
#define TRIAL_ABI RANKTAP_MODE_ABI
#endif

static const struct ranktap_host *host;
static uint32_t depths, sent;
static unsigned threads, iterations, entries, stops, starts, switches, items;
static unsigned own_ticks, helper_ticks;
static uint64_t step;

static const struct ranktap_option options[] = {
    {"trial", RANKTAP_BOOL, NULL, "Try each hook"},
    {"trial.step", RANKTAP_COUNT, "1", "How much the counter rises at each reading"},
    {0}};

static const struct ranktap_column columns[] = {
    {"sum#depth", "Depths", "", "trial.depth", RANKTAP_SUM, RANKTAP_UINT, 0},
    {"sum#sent", "Sent", "", "trial.sent", RANKTAP_SUM, RANKTAP_UINT, 0},
    {"sum#rise", "Rise", "", "trial.rise", RANKTAP_SUM, RANKTAP_UINT, 0},
    {"sum#rise.self", "Own rise", "", "trial.rise.self", RANKTAP_SUM, RANKTAP_UINT, 0},
};

static void take(void *state, const void *item) {
    (void)state;
    items += *(const unsigned *)item;
}

static bool trial_open(const struct ranktap_host *given, struct ranktap_channel *channel,
                       void **state) {
    (void)state;
    host = given;
    if (!host->enabled(channel, "trial"))
        return false;
    if (getenv("TRIAL_FAILS")) {
        host->warn(channel, "trial cannot work here");
        return false;
    }
    step = strtoull(host->option(channel, "trial.step"), NULL, 10);
    depths = host->metric(channel, "trial.depth", "count", RANKTAP_KEEP_SUM);
    sent = host->metric(channel, "trial.sent", "bytes", RANKTAP_KEEP_SUM);
    host->counter(channel, "trial.rise", "count");
    for (size_t i = 0; i < sizeof columns / sizeof columns[0]; i++)
        host->column(channel, &columns[i]);
    host->watch(channel, RANKTAP_ANNOTATIONS);
    host->profile_mpi(channel, true);
    host->subscribe(channel, "trial", take);
    return true;
}

static void trial_thread_start(struct ranktap_scope *scope) {
    threads++;
    host->listen(scope, true);
}

static void trial_thread_stop(struct ranktap_scope *scope) {
    (void)scope;
    stops++;
}

static void trial_enter(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    (void)scope;
    entries += strcmp(frame->name, "kernel") == 0;
}

static void trial_mpi_start(void *state, struct ranktap_channel *channel, bool done) {
    (void)state, (void)channel;
    starts = 10 * starts + 1 + done;
    host->publish("trial", &(unsigned){4});
    host->publish("another topic", &(unsigned){100});
}

static void trial_recording(void *state, bool on) {
    (void)state;
    switches = 10 * switches + 1 + on;
}

/* Asks for the next tick at once, so that the helper thread gets some too. */
static uint64_t trial_tick(void *state) {
    (void)state;
    if (getpid() == syscall(SYS_gettid))
        own_ticks++;
    else
        helper_ticks++;
    return 0;
}

static void trial_read(struct ranktap_scope *scope, uint64_t *counters) {
    (void)scope;
    counters[0] += step;
}

static void trial_leave(struct ranktap_scope *scope, const struct ranktap_frame *frame) {
    host->add(scope, depths, RANKTAP_NO_PEER, frame->depth);
}

static void trial_message(struct ranktap_scope *scope, const struct ranktap_message *message) {
    if (message->kind == RANKTAP_SENT)
        host->add(scope, sent, message->peer, message->bytes_out);
}

static void trial_iteration(struct ranktap_scope *scope, const struct ranktap_frame *loop,
                            int64_t number, bool begins) {
    (void)scope;
    iterations += begins && loop->kind == RANKTAP_LOOP ? (unsigned)number : 0;
}

static void trial_flush(void *state, struct ranktap_channel *channel) {
    char text[64];
    (void)state;
    snprintf(text, sizeof text, "%s %u %u", host->config(channel), threads, iterations);
    host->global(channel, "trial", text);

    snprintf(text, sizeof text, "%u %u", own_ticks, helper_ticks);
    host->global(channel, "trial.ticks", text);
}

static void trial_close(void *state) {
    (void)state;
    fprintf(stderr, "entries %u, stops %u, starts %u, switches %u, items %u\n", entries, stops,
            starts, switches, items);
}

const struct ranktap_mode ranktap_mode = {.abi = TRIAL_ABI,
                                          .name = "trial",
                                          .help = "A test",
                                          .options = options,
                                          .open = trial_open,
                                          .thread_start = trial_thread_start,
                                          .thread_stop = trial_thread_stop,
                                          .read = trial_read,
                                          .enter = trial_enter,
                                          .leave = trial_leave,
                                          .message = trial_message,
                                          .iteration = trial_iteration,
                                          .flush = trial_flush,
                                          .close = trial_close,
                                          .mpi_start = trial_mpi_start,
                                          .recording = trial_recording,
                                          .tick = trial_tick};
