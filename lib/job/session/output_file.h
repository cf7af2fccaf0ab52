/* Puts a channel's profile in its file. An earlier run of that name is kept beside it. */
#pragma once

#include "base/file.h"
#include "job/core/channel.h"

struct output_content {
    file_writer *write;
    const void *source;
};

/* `content` is NULL for .cali. Needs the runtime's lock. */
bool output_file_write(struct ranktap_channel *channel, const struct profile *profile,
                       const struct output_content *content, const char *path,
                       struct error *error) MUST_CHECK;
/* Whether a .cali profile is there, which a text report must neither add to nor replace. */
bool output_file_holds_profile(const char *path);
