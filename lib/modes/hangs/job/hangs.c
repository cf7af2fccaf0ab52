/* The hangs mode: keeps in the journal what is needed to explain a job that hangs or dies. */
#include "job/core/job_mode.h"
#include "modes/hangs/crash.h"
#include "modes/hangs/job/crash_notes.h"
#include "modes/hangs/job/stack_keeper.h"

static bool hangs_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                       void **state) {
    if (!host->enabled(channel, "hangs") || !spec_leaves_profile(channel->spec))
        return false;

    stack_keeper_open(host, channel);
    crash_notes_open(host);

    *state = channel; /* The hooks that use it run only while the channel is open. */
    return true;
}

static uint64_t hangs_tick(void *state) {
    (void)state;
    return crash_notes_tick();
}

static void hangs_flush(void *state, struct ranktap_channel *channel) {
    (void)state;
    crash_notes_flush(channel);
}

static void hangs_complete(struct profile *profile, const struct ranktap_channel *channel) {
    (void)channel;
    crash_judge_finished(profile);
}

static const struct ranktap_mode hangs_mode = {
    .abi = RANKTAP_MODE_ABI,
    .name = "hangs",
    .open = hangs_open,
    .flush = hangs_flush,
    .tick = hangs_tick,
};

const struct job_mode hangs_job = {
    .order = 95,
    .mode = &hangs_mode,
    .thread_created = crash_notes_thread_created,
    .complete = hangs_complete,
};
