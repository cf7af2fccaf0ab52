#include "runtime/output_file.h"

#include "base/clock.h"
#include "base/keep.h"
#include "profile/cali.h"
#include "record/runs.h"

#include <sys/stat.h>

static uint64_t written_ns(const struct stat *file) {
    return (uint64_t)file->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)file->st_mtim.tv_nsec;
}

static uint64_t identity_of(const struct stat *file) {
    return (file->st_ino * HASH_MULTIPLIER + written_ns(file)) | 1;
}

/* Another process may have written it: `ranktap recover`, or the rank that merged the last parts.
 */
static bool holds_less_of_this_run(const struct ranktap_channel *channel,
                                   const struct profile *profile, const char *path) {
    struct error ignored;
    struct profile *there = cali_read_file(path, &ignored);
    bool holds = there && runs_are_the_same(there, profile) && there->part == profile->part &&
                 (!there->complete || channel->has_written);
    profile_free(there);
    return holds;
}

static enum keep_place choose_place(const struct ranktap_channel *channel,
                                    const struct profile *profile, const char *path) {
    struct stat file;
    if (spec_enabled(channel->spec, "overwrite"))
        return KEEP_REPLACING;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return KEEP_OLD;

    /* A file's time lags the clock by a tick, and a server's clock may differ. */
    bool is_recent = written_ns(&file) + NS_PER_SECOND > runtime.loaded_wall_ns;
    bool is_own = identity_of(&file) == channel->written_file ||
                  (is_recent && holds_less_of_this_run(channel, profile, path));
    return is_own ? KEEP_REPLACING : KEEP_OLD;
}

bool output_file_write(struct ranktap_channel *channel, const struct profile *profile,
                       const struct text *json, const char *path, struct error *error) {
    struct text kept = {0};
    struct stat file;
    enum keep_place place = choose_place(channel, profile, path);
    bool written = json ? keep_write(path, file_write_text, json, place, &kept, error)
                        : cali_keep_file(profile, path, place, &kept, error);

    if (kept.length && (!profile->part || runtime_is_leader()))
        message_print("the earlier %s is kept as %s%s", basename(path), kept.bytes,
                      profile->part ? ", and the other ranks' files likewise" : "");
    if (written && stat(path, &file) == 0)
        channel->written_file = identity_of(&file);
    channel->has_written |= written;

    text_free(&kept);
    return written;
}
