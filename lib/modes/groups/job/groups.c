/* The mode of communicators. The MPI wrappers keep each one's calls in nodes of their own, and the
 * view makes the table, so this only asks for both, and notes which program the rank runs. */
#include "base/file.h"
#include "job/core/job_mode.h"
#include "modes/groups/communicator_table.h"
#include "modes/groups/names.h"

#include <errno.h>

enum { COMMAND_LIMIT_BYTES = 1 << 20 };

/* Programs in Python share an executable, so they go by their script. */
static void note_program(const struct ranktap_host *host, struct ranktap_channel *channel) {
    const char *program = program_invocation_short_name;
    struct text words = {0};
    struct error ignored;

    if (has_prefix(program, "python") &&
        file_read("/proc/self/cmdline", COMMAND_LIMIT_BYTES, &words, &ignored)) {
        for (size_t at = 0; at < words.length; at += strlen(words.bytes + at) + 1) {
            if (path_has_suffix(words.bytes + at, ".py")) {
                program = basename(words.bytes + at);
                break;
            }
        }
    }

    host->fact(channel, FACT_PROGRAM, program);
    text_free(&words);
}

/* This mode needs call sites and byte counts, and `diagnose` yields to what the user has set. */
static bool is_wanted(const struct spec_channel *spec) {
    if (spec_is_set(spec, "comm.groups"))
        return spec_enabled(spec, "comm.groups");
    return spec_enabled(spec, "comm.groups") && !spec_is_turned_off(spec, "mpi.callsites") &&
           !spec_is_turned_off(spec, "comm.stats");
}

static bool groups_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                        void **state) {
    (void)state;
    if (!is_wanted(channel->spec))
        return false;

    channel->follows_communicators = true;
    host->profile_mpi(channel, true);
    host->show(channel, TABLE_COMMUNICATORS, RANKTAP_IN_TABLE);
    note_program(host, channel);
    return true;
}

static const struct ranktap_mode groups_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "groups", .open = groups_open};

const struct job_mode groups_job = {.order = 30, .mode = &groups_mode};
