/* Caliper's columns for comm.stats, mpi.message.count and mpi.message.size. */
#include "modes/comm/job/comm.h"

/* clang-format off */
#define COUNTS(name, alias, metric, statistic) \
    {"mpi.message.count", {name, alias, "count", metric, RANKTAP_##statistic, RANKTAP_INT, 0}}

/* Each of these is two columns: across ranks, and for one rank. */
#define BOTH(option, across, name, alias, unit, metric, statistic, type, decimals) \
    {option, {across "#" name, alias, unit, metric, RANKTAP_##statistic, type, decimals}}, \
    {option, {name, alias, unit, metric, RANKTAP_EACH_RANK, type, decimals}}
#define SIZES(prefix, metric, statistic) \
    BOTH("mpi.message.size", prefix, prefix "#mms." prefix, "Msg size (" prefix ")", "Byte", metric, statistic, RANKTAP_INT, 0)
#define VISITS(prefix, name, alias, metric, statistic) \
    BOTH("comm.stats", prefix, prefix "#" prefix "#" name, alias, "", metric, statistic, RANKTAP_INT, 0)
#define GAPS(prefix, metric, statistic) \
    BOTH("comm.stats", prefix, prefix "#cs.irecv_gap." prefix, "Irecv gap (" prefix ")", "", metric, statistic, RANKTAP_DOUBLE, 9)

static const struct mode_column columns[] = {
    COUNTS("avg#sum#mmc.send", "Msgs sent (avg)", "p2p.sent.count", AVG),
    COUNTS("max#sum#mmc.send", "Msgs sent (max)", "p2p.sent.count", MAX),
    COUNTS("avg#sum#mmc.recv", "Msgs recvd (avg)", "p2p.received.count", AVG),
    COUNTS("max#sum#mmc.recv", "Msgs recvd (max)", "p2p.received.count", MAX),
    COUNTS("max#sum#mmc.coll", "Collectives (max)", "collective.sent.count", MAX),
    COUNTS("sum#mmc.send", "Msgs sent", "p2p.sent.count", EACH_RANK),
    COUNTS("sum#mmc.recv", "Msgs recvd", "p2p.received.count", EACH_RANK),
    COUNTS("sum#mmc.coll", "Collectives", "collective.sent.count", EACH_RANK),
    SIZES("min", "message.size.min", MIN),
    SIZES("avg", "message.size.mean", AVG),
    SIZES("max", "message.size.max", MAX),
    VISITS("min", "total.send.count", "Sends (min)", "comm.sends.min", MIN),
    VISITS("max", "total.send.count", "Sends (max)", "comm.sends.max", MAX),
    VISITS("sum", "total.send.count", "Sends (total)", "comm.sends", SUM),
    VISITS("min", "total.recv.count", "Recvs (min)", "comm.recvs.min", MIN),
    VISITS("max", "total.recv.count", "Recvs (max)", "comm.recvs.max", MAX),
    VISITS("sum", "total.recv.count", "Recvs (total)", "comm.recvs", SUM),
    VISITS("min", "total.dest.ranks", "Dst ranks (min)", "comm.destinations.min", MIN),
    VISITS("max", "total.dest.ranks", "Dst ranks (max)", "comm.destinations.max", MAX),
    VISITS("avg", "total.dest.ranks", "Dst ranks (avg)", "comm.destinations.mean", AVG),
    VISITS("min", "total.src.ranks", "Src ranks (min)", "comm.sources.min", MIN),
    VISITS("max", "total.src.ranks", "Src ranks (max)", "comm.sources.max", MAX),
    VISITS("avg", "total.src.ranks", "Src ranks (avg)", "comm.sources.mean", AVG),
    VISITS("max", "total.coll.count", "Coll (max)", "comm.collectives.max", MAX),
    VISITS("min", "mpi.send.size", "Bytes sent (min)", "comm.bytes_sent.min", MIN),
    VISITS("max", "mpi.send.size", "Bytes sent (max)", "comm.bytes_sent.max", MAX),
    VISITS("sum", "mpi.send.size", "Bytes sent (total)", "comm.bytes_sent", SUM),
    VISITS("min", "mpi.recv.size", "Bytes recv (min)", "comm.bytes_received.min", MIN),
    VISITS("max", "mpi.recv.size", "Bytes recv (max)", "comm.bytes_received.max", MAX),
    VISITS("sum", "mpi.recv.size", "Bytes recv (total)", "comm.bytes_received", SUM),
    GAPS("min", "comm.irecv_gap.min", MIN),
    GAPS("avg", "comm.irecv_gap.mean", AVG),
    GAPS("max", "comm.irecv_gap.max", MAX),
};
/* clang-format on */

void comm_columns(const struct ranktap_host *host, struct ranktap_channel *channel) {
    mode_add_columns(host, channel, columns, COUNT_OF(columns));
}
