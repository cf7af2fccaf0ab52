/* The mode of communicators. The MPI wrappers keep each one's calls in nodes of their own, and the
 * view makes the table, so this only asks for both. */
#include "job/core/job_mode.h"
#include "profile/communicator_table.h"

static bool groups_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                        void **state) {
    (void)state;
    if (!host->enabled(channel, "comm.groups"))
        return false;

    channel->follows_communicators = true;
    host->profile_mpi(channel, true);
    host->show(channel, TABLE_COMMUNICATORS, RANKTAP_IN_TABLE);
    return true;
}

static const struct ranktap_mode groups_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "groups", .open = groups_open};

const struct job_mode groups_job = {.order = 30, .mode = &groups_mode};
