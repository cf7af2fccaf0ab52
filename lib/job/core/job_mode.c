#include "job/core/job_mode.h"

#include "mode_list.h"

#define DECLARE(name) extern INTERNAL const struct job_mode name##_job;
#define ADDRESS(name) &name##_job,
EACH_JOB_MODE(DECLARE)

const struct job_mode *const job_modes[] = {EACH_JOB_MODE(ADDRESS) NULL};

#define RUN_HOOK(hook, arguments)                                         \
    for (const struct job_mode *const *mode = job_modes; *mode; mode++) { \
        if ((*mode)->hook)                                                \
            (*mode)->hook arguments;                                      \
    }

void job_modes_output_named(const struct ranktap_channel *channel) {
    RUN_HOOK(output_named, (channel))
}

void job_modes_ranks_known(bool all_met) { RUN_HOOK(ranks_known, (all_met)) }

void job_modes_dying(void) { RUN_HOOK(dying, ()) }

void job_modes_before_view(const struct ranktap_channel *channel,
                           const struct journal_contents *contents, uint32_t listed_channel,
                           bool together) {
    RUN_HOOK(before_view, (channel, contents, listed_channel, together))
}

void job_modes_after_view(void){RUN_HOOK(after_view, ())}

uint64_t job_modes_held_bytes(void) {
    uint64_t bytes = 0;
    for (const struct job_mode *const *mode = job_modes; *mode; mode++) {
        if ((*mode)->held_bytes)
            bytes += (*mode)->held_bytes();
    }
    return bytes;
}

bool job_modes_fill_folder(struct ranktap_channel *channel, bool all_met, struct profile *profile) {
    for (const struct job_mode *const *mode = job_modes; *mode; mode++) {
        if ((*mode)->fill_folder && (*mode)->fill_folder(channel, all_met, profile))
            return true;
    }
    return false;
}

void job_modes_complete(struct profile *profile, const struct ranktap_channel *channel) {
    RUN_HOOK(complete, (profile, channel))
}

void job_modes_written(const struct ranktap_channel *channel) { RUN_HOOK(written, (channel)) }

void job_modes_channel_ended(const struct ranktap_channel *channel) {
    RUN_HOOK(channel_ended, (channel))
}

const char *job_modes_missing_variable(const char *name) {
    const char *value = NULL;
    for (const struct job_mode *const *mode = job_modes; *mode && !value; mode++) {
        if ((*mode)->missing_variable)
            value = (*mode)->missing_variable(name);
    }
    return value;
}
