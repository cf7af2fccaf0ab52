#include "job/session/snapshot.h"

#include "job/core/epoch.h"
#include "job/core/host.h"
#include "job/core/job_mode.h"
#include "job/core/slots.h"
#include "journal/fold.h"
#include "journal/view.h"

#include <stdlib.h>

/* A journal this small needs no thought, however deep its tree. */
enum { SMALL_JOURNAL_BYTES = 128 << 10 };

static uint64_t flush_limit_bytes(const struct ranktap_channel *channel) {
    return strtoull(spec_value(channel->spec, "flush.limit"), NULL, 10) << 20;
}

/* The process may take twice its journal, and flush.limit more. The journal, its trees' tables and
 * what the modes hold are part of that. */
static uint64_t own_limit_bytes(const struct ranktap_channel *channel) {
    uint64_t usable = flush_limit_bytes(channel) / 8 * 7; /* The rest is code and buffers. */
    uint64_t allowed = usable + SHARED_LOAD(runtime.journal.header->used_bytes);
    uint64_t taken = SHARED_LOAD(runtime.journal.table_bytes) + job_modes_held_bytes();
    uint64_t least = usable / 8;
    return allowed > taken + least ? allowed - taken : least;
}

/* The rank that gets our profile may have a small journal, and so nothing to spare. */
static uint64_t merge_limit_bytes(const struct ranktap_channel *channel) {
    uint64_t usable = flush_limit_bytes(channel) / 8 * 7, own = own_limit_bytes(channel);
    return own < usable ? own : usable;
}

static bool is_text_report(const struct ranktap_channel *channel) {
    return !channel_writes_profile(channel) && channel->spec->config->output != OUTPUT_FOLDER;
}

static struct fold_limits choose_limits(const struct ranktap_channel *channel, bool together) {
    struct fold_limits limits = {.own_bytes = own_limit_bytes(channel),
                                 .is_text = is_text_report(channel)};

    if (together)
        limits.merge_bytes = merge_limit_bytes(channel);
    if (together && channel->spec->config->output == OUTPUT_EACH_RANK)
        limits.listed_ranks = runtime.size;
    return limits;
}

static struct profile *view(const struct ranktap_channel *channel,
                            const struct journal_contents *contents, uint32_t listed_channel) {
    /* A text report shares its code with the reporter, which expects expanded cells. */
    if (is_text_report(channel))
        return journal_view(contents, listed_channel, NULL);
    return journal_view_compact(contents, listed_channel);
}

static struct folded_journal copy_journal(const struct ranktap_channel *channel, bool together) {
    struct folded_journal copy = {.channel = journal_offset(&runtime.journal, channel->record)};
    if (!flush_limit_bytes(channel) ||
        SHARED_LOAD(runtime.journal.header->used_bytes) <= SMALL_JOURNAL_BYTES) {
        journal_snapshot(&runtime.journal, &copy.bytes);
        return copy;
    }

    struct fold_limits limits = choose_limits(channel, together);
    return journal_fold(&runtime.journal, copy.channel, &limits);
}

static void warn_of_losses(struct ranktap_channel *channel, bool has_others) {
    if (has_others)
        runtime_host.warn(channel,
                          "the profile would take too much memory, so the regions, rows "
                          "and sampled frames with the least time are summed as " PROFILE_OTHERS
                          "; add flush.limit=0 to keep them all");
    if (SHARED_LOAD(runtime.journal.lacks_address_space))
        runtime_host.warn(channel, "the journal ran out of address space before it reached "
                                   "journal.limit; raise 'ulimit -v'");

    int growth_errno = SHARED_LOAD(runtime.journal.growth_errno);
    if (growth_errno) {
        struct error words;
        error_format(&words, "the journal could not grow (%s), so recording went on in memory",
                     strerror(growth_errno));
        runtime_host.warn(channel, words.text);
    }
}

struct profile *snapshot_take(struct ranktap_channel *channel, bool together) {
    struct ranktap_thread *thread = thread_current();
    if (thread)
        slots_read_all_counters(thread);

    for (uint32_t i = 0; i < channel->instances.count; i++) {
        if (channel->instances.items[i]->before_flush)
            channel->instances.items[i]->before_flush(channel->instances.items[i]->state);
    }

    struct folded_journal copy = copy_journal(channel, together);
    struct journal_contents contents = {0};
    struct error error;
    bool listed = !copy.bytes.failed &&
                  journal_list(&contents, copy.bytes.bytes, copy.bytes.length, false, &error);
    job_modes_before_view(channel, listed ? &contents : NULL, copy.channel, together);
    struct profile *profile = listed ? view(channel, &contents, copy.channel) : NULL;
    journal_contents_free(&contents);
    text_free(&copy.bytes);

    channel->being_flushed = profile;
    for (uint32_t i = 0; profile && i < channel->instances.count; i++) {
        const struct mode_instance *instance = channel->instances.items[i];
        if (instance->mode->flush)
            instance->mode->flush(instance->state, channel);
    }
    if (profile) {
        warn_of_losses(channel, copy.has_others);
        /* A merge takes up to four times the memory of one of its two profiles. */
        profile->limit_bytes = merge_limit_bytes(channel) / 7 * 8 / 5;
    }
    channel->being_flushed = NULL;
    job_modes_after_view();
    return profile;
}
