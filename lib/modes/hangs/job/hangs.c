/* The hangs mode: keeps in the journal what is needed to explain a job that hangs or dies. */
#include "job/core/job_mode.h"
#include "job/core/runtime.h"
#include "modes/hangs/crash.h"
#include "modes/hangs/job/agreement.h"
#include "modes/hangs/job/crash_notes.h"
#include "modes/hangs/job/parked.h"
#include "modes/hangs/job/stack_keeper.h"
#include "modes/hangs/job/stalls.h"
#include "modes/hangs/job/timeout.h"
#include "modes/hangs/mismatch.h"

/* Watching needs the counting wrappers and call sites, but `diagnose` yields to what the user has
 * turned off. Counts that begin after MPI_Init would agree with no other rank's. */
static void ask_for_watching(const struct ranktap_host *host, struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    bool is_asked_for = spec_is_set(spec, "hangs") || spec_is_set(spec, "hangs.timeout");
    if (!is_asked_for && spec_is_turned_off(spec, "comm.stats"))
        return;

    if (runtime.phase != JOB_NONE && !stalls_are_watched()) {
        warn_of_unserved(channel, "hangs",
                         "deadlocks and mismatched collectives are not looked for, because the "
                         "config was added after MPI_Init");
        return;
    }

    channel->watches_calls = true;
    host->profile_mpi(channel, true);
    if (!channel->site_depth && !spec_is_turned_off(spec, "mpi.callsites"))
        channel->site_depth = 1;
}

static bool hangs_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                       void **state) {
    if (!host->enabled(channel, "hangs") || !spec_leaves_profile(channel->spec))
        return false;

    ask_for_watching(host, channel);
    stack_keeper_open(host, channel);
    crash_notes_open(host);
    timeout_open(channel);

    *state = channel; /* The hooks that use it run only while the channel is open. */
    return true;
}

static uint64_t hangs_tick(void *state) {
    (void)state;
    uint64_t notes_ns = crash_notes_tick(), stalls_ns = stalls_tick();
    return notes_ns < stalls_ns ? notes_ns : stalls_ns;
}

static void hangs_flush(void *state, struct ranktap_channel *channel) {
    (void)state;
    crash_notes_flush(channel);
    agreement_flush(channel);
    if (!runtime.in_run)
        stalls_end();
}

static void hangs_complete(struct profile *profile, const struct ranktap_channel *channel) {
    (void)channel;
    crash_judge_finished(profile);
    if (!profile->part) /* Parts are compared once they are put together. */
        mismatch_judge_finished(profile);
}

static void hangs_thread_created(bool belongs_to_mpi) {
    crash_notes_thread_created(belongs_to_mpi);
    parked_notice_thread(belongs_to_mpi);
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
    .thread_created = hangs_thread_created,
    .before_view = agreement_check,
    .complete = hangs_complete,
    .ranks_known = timeout_ranks_known,
    .channel_ended = timeout_channel_ended,
};
