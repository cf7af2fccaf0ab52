#include "runtime/snapshot.h"

#include "record/view.h"
#include "runtime/naming.h"
#include "runtime/sampler.h"

struct profile *snapshot_take(struct ranktap_channel *channel, bool together) {
    struct ranktap_thread *thread = thread_current();
    struct journal_contents contents = {0};
    struct text copy;
    struct error error;
    struct profile *profile = NULL;
    if (thread)
        thread_settle_counters(thread);
    sampler_drain();
    for (uint32_t i = 0; i < channel->openings.count; i++) {
        if (channel->openings.items[i]->settle)
            channel->openings.items[i]->settle(channel->openings.items[i]->state);
    }
    journal_snapshot(&runtime.journal, &copy);
    bool listed = !copy.failed && journal_list(&contents, copy.bytes, copy.length, false, &error);
    naming_begin(channel, listed ? &contents : NULL, together);
    if (listed)
        profile = journal_view(&contents, journal_offset(&runtime.journal, channel->record), NULL);
    journal_contents_free(&contents);
    text_free(&copy);
    channel->being_flushed = profile;
    for (uint32_t i = 0; profile && i < channel->openings.count; i++) {
        const struct opening *opening = channel->openings.items[i];
        if (opening->mode->flush)
            opening->mode->flush(opening->state, channel);
    }
    int growth_errno = SHARED_LOAD(runtime.journal.growth_errno);
    if (profile && growth_errno) {
        error_format(&error, "the journal could not grow (%s), so recording went on in memory",
                     strerror(growth_errno));
        runtime_host.warn(channel, error.text);
    }
    channel->being_flushed = NULL;
    naming_end();
    return profile;
}
