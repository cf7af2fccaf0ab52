#include "modes/hangs/job/agreement.h"

#include "job/core/job.h"
#include "job/core/runtime.h"
#include "job/core/watched.h"
#include "modes/hangs/history_fact.h"

enum { COMMUNICATOR_LIMIT = 4 };

/* From the check to the flush. */
static struct {
    struct call_sites sites;
    struct histories histories;
} suspects;

static void sum_shares(uint64_t *sums) {
    memcpy(sums, watched.retired_shares, sizeof watched.retired_shares);
    for (uint32_t slot = 1; slot < ACQUIRE(watched.slots_used); slot++) {
        const struct watch_communicator *record = watched.communicators[slot];
        if (record)
            sums[record->id % WATCHED_SUM_COUNT] += watched_share(record);
    }
}

static void add_tallies(struct history *history, uint32_t serial, struct site_reader *reader) {
    history->has_tallies = !(watched.process->lost & WATCH_LOST_TALLIES);

    for (const struct watched_thread *at = ACQUIRE(watched.newest_thread); at; at = at->older) {
        for (uint32_t i = 0; history->has_tallies && i < at->tallies->used; i++) {
            const struct watch_tally *tally = (const void *)at->tallies->all.items[i];
            if (WATCH_KEY_COMMUNICATOR(tally->key) == serial)
                history_add_tally(history, tally, reader);
        }
    }
}

/* With no `sums`, the ranks could not ask each other, and the oldest communicators are taken. */
static void take_suspects(const uint64_t *sums, struct site_reader *reader) {
    uint32_t finalize_site = watched.process->finalize_site;

    for (uint32_t slot = 1; slot < ACQUIRE(watched.slots_used); slot++) {
        const struct watch_communicator *record = watched.communicators[slot];
        if (!record || record->size + record->remote_size < 2 ||
            (sums && !sums[record->id % WATCHED_SUM_COUNT]))
            continue;

        struct history *history =
            histories_take(&suspects.histories, record, runtime.rank, finalize_site, reader);
        if (history && sums)
            add_tallies(history, record->serial, reader);
        if (suspects.histories.all.count == COMMUNICATOR_LIMIT)
            return;
    }
}

static void forget_suspects(void) {
    histories_free(&suspects.histories);
    call_sites_free(&suspects.sites);
}

void agreement_check(const struct ranktap_channel *channel, const struct journal_contents *contents,
                     uint32_t listed_channel, bool together) {
    uint64_t sums[WATCHED_SUM_COUNT];
    forget_suspects();
    if (!spec_enabled(channel->spec, "hangs") || !spec_leaves_profile(channel->spec))
        return;

    /* Only the environment's config is sure to be the same on all ranks. */
    bool has_sums = together && channel->automatic;
    if (has_sums) {
        sum_shares(sums);
        pthread_mutex_unlock(&runtime.lock);
        has_sums = job_ops.participants()->add_up(sums, WATCHED_SUM_COUNT);
        pthread_mutex_lock(&runtime.lock);
    }

    /* Before MPI_Finalize, other threads may be making calls. */
    const struct watch_process *process = watched.process;
    if (!contents || !process || !process->finalize_site || process->lost & WATCH_LOST_CALLS)
        return;

    struct site_reader reader = {.sites = &suspects.sites,
                                 .contents = contents,
                                 .channel = listed_channel,
                                 .own_journal = (const char *)runtime.journal.header};
    take_suspects(has_sums ? sums : NULL, &reader);
    site_reader_free(&reader);
}

void agreement_flush(struct ranktap_channel *channel) {
    history_fact_write(channel->being_flushed, runtime.rank, &suspects.histories, &suspects.sites);
    forget_suspects();
}
