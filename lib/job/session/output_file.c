#include "job/session/output_file.h"

#include "base/clock.h"
#include "base/keep.h"
#include "cali/cali.h"
#include "job/core/runtime.h"
#include "journal/runs.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct map writers; /* From the files that this process wrote, to their writer_number. */
static uint32_t writer_count;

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
                 (!there->complete || channel->writer_number);
    profile_free(there);
    return holds;
}

static enum keep_place choose_place(const struct ranktap_channel *channel,
                                    const struct profile *profile, const char *path) {
    struct stat file;
    if (spec_enabled(channel->spec, "overwrite") && !channel->spec->follows_another)
        return KEEP_REPLACING;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return KEEP_OLD;

    /* A file's time lags the clock by a tick, and a server's clock may differ. */
    bool is_recent = written_ns(&file) + NS_PER_SECOND > runtime.loaded_wall_ns;
    uint32_t writer = map_find(&writers, identity_of(&file));
    bool is_own = writer != MAP_NONE ? writer == channel->writer_number
                                     : is_recent && holds_less_of_this_run(channel, profile, path);
    return is_own ? KEEP_REPLACING : KEEP_OLD;
}

static void remember_writer(struct ranktap_channel *channel, const char *path) {
    struct stat file;
    if (!channel->writer_number)
        channel->writer_number = ++writer_count;

    /* A file that cannot be remembered is judged by its content. */
    if (stat(path, &file) == 0 && map_find(&writers, identity_of(&file)) == MAP_NONE)
        (void)!map_add(&writers, identity_of(&file), channel->writer_number);
}

static bool was_written_by(const char *path, const void *given) {
    const struct ranktap_channel *channel = given;
    struct stat file;
    return stat(path, &file) == 0 &&
           map_find(&writers, identity_of(&file)) == channel->writer_number;
}

/* Another job has moved this channel's earlier flush aside. That job's file takes its place. */
static void replace_earlier_flush(const struct ranktap_channel *channel, const char *path,
                                  struct text *kept) {
    struct text earlier = {0};
    text_add(&earlier, path);

    if (keep_find(&earlier, was_written_by, channel) && rename(kept->bytes, earlier.bytes) == 0) {
        text_truncate(kept, 0);
        text_add(kept, earlier.bytes);
    }
    text_free(&earlier);
}

bool output_file_holds_profile(const char *path) {
    static const char mark[] = "__rec=";
    char start[sizeof mark] = "";
    struct stat file;
    int descriptor =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;

    bool holds = read(descriptor, start, sizeof start - 1) > 0 && strcmp(start, mark) == 0;
    close(descriptor);
    return holds;
}

bool output_file_write(struct ranktap_channel *channel, const struct profile *profile,
                       const struct output_content *content, const char *path,
                       struct error *error) {
    struct text kept = {0};
    enum keep_place place = choose_place(channel, profile, path);
    bool written = content ? keep_write(path, content->write, content->source, place, &kept, error)
                           : cali_keep_file(profile, path, place, &kept, error);

    if (written && kept.length && channel->writer_number)
        replace_earlier_flush(channel, path, &kept);

    if (kept.length && (!profile->part || runtime_is_leader()))
        message_print("the earlier %s is kept as %s%s", basename(path), kept.bytes,
                      profile->part ? ", and the other ranks' files likewise" : "");
    if (written)
        remember_writer(channel, path);

    text_free(&kept);
    return written;
}
