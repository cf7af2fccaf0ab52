#include "job/session/output_parts.h"

#include "base/file.h"
#include "job/core/runtime.h"
#include "job/session/output_file.h"
#include "job/session/output_write.h"
#include "journal/runs.h"
#include "profile/names.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A text or JSON output that the ranks could not meet for is made from parts that are .cali. */
static void add_parts_name(struct text *name, const struct ranktap_channel *channel,
                           const struct profile *profile) {
    name_expand(name, text_string(&channel->recovery), profile, PROFILE_NONE, false);
}

struct late_merge {
    struct ranktap_channel *channel;
    bool done;
};

static void write_whole(void *context, struct run *run) {
    struct late_merge *merge = context;
    struct error ignored; /* The one-rank files stay, and the reporter merges those. */
    if (!run->assembled || !run->profile->complete)
        return;

    output_complete_profile(run->profile, merge->channel);
    merge->done = output_is_cali_file(merge->channel)
                      ? output_file_write(merge->channel, run->profile, NULL, run->name, &ignored)
                      : output_write_profile(merge->channel, run->profile);
    if (merge->done)
        runs_remove_pieces(run);
}

/* Merges the parts of `whole` if all are there. Returns whether this rank did. */
static bool merge_parts(struct ranktap_channel *channel, char *whole) {
    struct late_merge merge = {channel, false};
    struct text path = {0};
    bool all_there = true;

    for (uint32_t rank = runtime.size; all_there && rank-- > 0;) {
        text_truncate(&path, 0);
        output_add_part_name(&path, whole, rank);
        all_there = access(text_string(&path), F_OK) == 0;
    }

    text_add(&path, ".merging");
    if (all_there && mkdir(text_string(&path), 0700) == 0) {
        runs_visit(&whole, 1, &(struct run_visitor){.run = write_whole, .context = &merge});
        rmdir(text_string(&path));
    }
    text_free(&path);
    return merge.done;
}

static void merge_cali_parts(struct ranktap_channel *channel, const struct profile *profile) {
    struct text own = {0}, whole = {0};
    output_add_path(&own, channel, profile, runtime.rank);
    if (name_add_whole(&whole, text_string(&own)) && path_has_suffix(whole.bytes, ".cali"))
        merge_parts(channel, whole.bytes);
    text_free(&own);
    text_free(&whole);
}

/* Returns false if the part cannot be written, so that the rank had better write its own output. */
static bool write_through_parts(struct ranktap_channel *channel, struct profile *profile) {
    struct text whole = {0}, own = {0};
    struct error ignored;
    output_complete_profile(profile, channel);
    add_parts_name(&whole, channel, profile);
    output_add_part_name(&own, text_string(&whole), runtime.rank);

    bool written = !own.failed && output_file_write(channel, profile, NULL, own.bytes, &ignored);
    if (written && !merge_parts(channel, whole.bytes) && runtime_is_leader())
        message_print("the ranks could not meet, so the last to finish writes the output of %s. If "
                      "some never do, 'ranktap report %s' reads what there is",
                      channel->spec->config->name, whole.bytes);

    text_free(&whole);
    text_free(&own);
    return written;
}

bool output_write_own(struct ranktap_channel *channel, struct profile *profile,
                      enum job_meeting meeting) {
    /* Another config may be moving these parts aside, so they are left for the reporter to merge.
     */
    if (channel->spec->output_turn)
        return output_write_profile(channel, profile);

    if (profile && meeting == JOB_OTHERS_MAY_COME && !output_is_cali_file(channel) &&
        path_has_suffix(text_string(&channel->recovery), ".cali") &&
        write_through_parts(channel, profile))
        return true;

    bool written = output_write_profile(channel, profile);
    if (written && profile && profile->part && spec_aggregates(channel->spec) &&
        output_is_cali_file(channel))
        merge_cali_parts(channel, profile);
    return written;
}
