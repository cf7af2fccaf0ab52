#include "modes/hangs/crash_cause.h"

#include "base/clock.h"
#include "os/signal_kinds.h"

#include <stdlib.h>

/* A job that is asked to stop may write a checkpoint first, and then end in any way that it likes.
 * A fault counts as part of that only if it follows at once. */
#define ORDERLY_STOP_NS (3600 * NS_PER_SECOND)
#define HASTY_STOP_NS (2 * NS_PER_SECOND)
#define NEVER UINT64_MAX

enum { SHORT_PERCENT = 5, RISES_TO_EXHAUSTION = 3 };

static bool is_fault(const struct rank_ending *ending) {
    return ending->kind == NOTED_SIGNAL &&
           (signal_is_fault(ending->number) || ending->number == SIGXFSZ);
}

/* A connection of MPI's breaks when the rank at its other end is killed. */
static bool broke_own_pipe(const struct ended_rank *rank) {
    return rank->ending.number == SIGPIPE && !rank->call &&
           !(rank->ending.flags & (NOTED_FROM_OUTSIDE | NOTED_ON_MPI_THREAD | NOTED_ON_WORKER));
}

bool cause_is_failure(const struct ended_rank *rank) {
    const struct rank_ending *ending = &rank->ending;
    if (!ending->kind)
        return false;
    if (is_fault(ending) && ending->flags & NOTED_AT_ADDRESS)
        return true;

    /* MPI ends a rank whose launcher has gone, often from a thread of its own. */
    if (ending->flags & NOTED_ORPHAN ||
        (ending->kind == NOTED_EXIT && ending->flags & NOTED_ON_MPI_THREAD))
        return false;
    return ending->kind != NOTED_SIGNAL || is_fault(ending) || ending->number == SIGKILL ||
           broke_own_pipe(rank);
}

/* When something from outside began to end the rank, or NEVER. */
static uint64_t stop_time(const struct ended_rank *rank) {
    if (rank->vitals.stop_wall_ns)
        return rank->vitals.stop_wall_ns;
    return rank->ending.kind && !cause_is_failure(rank) ? rank->ending.wall_ns : NEVER;
}

static bool was_asked_to_stop(const struct ended_ranks *ranks, uint64_t wall_ns,
                              uint64_t within_ns) {
    for (uint32_t i = 0; i < ranks->all.count; i++) {
        uint64_t stop_ns = stop_time(&ranks->all.items[i]);
        if (stop_ns <= wall_ns && wall_ns - stop_ns <= within_ns)
            return true;
    }

    return false;
}

/* As by `scancel --signal=ABRT`, to get core files. Some ranks die before they can note it. */
static bool signal_was_for_all(const struct ended_ranks *ranks, const struct ended_rank *first) {
    for (uint32_t i = 0; first->ending.flags & NOTED_FROM_OUTSIDE && i < ranks->all.count; i++) {
        const struct ended_rank *other = &ranks->all.items[i];
        if (other != first && other->ending.flags & NOTED_FROM_OUTSIDE &&
            other->ending.number == first->ending.number)
            return true;
    }

    return false;
}

static const struct ended_rank *find_first_failure(const struct ended_ranks *ranks) {
    const struct ended_rank *first = NULL;
    for (uint32_t i = 0; i < ranks->all.count; i++) {
        const struct ended_rank *rank = &ranks->all.items[i];
        if (cause_is_failure(rank) && (!first || rank->ending.wall_ns < first->ending.wall_ns))
            first = rank;
    }

    if (!first || signal_was_for_all(ranks, first))
        return NULL;

    bool is_at_fault = is_fault(&first->ending) && first->ending.flags & NOTED_AT_ADDRESS;
    uint64_t within_ns = is_at_fault ? HASTY_STOP_NS : ORDERLY_STOP_NS;
    return was_asked_to_stop(ranks, first->ending.wall_ns, within_ns) ? NULL : first;
}

/* In a job that was suspended, some ranks may wake before its end and others not. A scheduler may
 * take seconds to reach every node with SIGKILL, and a network file system shows other hosts'
 * journals late. So a rank there counts only if it was ended gently, as launchers end survivors. */
static bool has_outlived(const struct ended_rank *survivor, const struct ended_rank *dead) {
    if (survivor->seen_wall_ns < dead->seen_wall_ns + SILENCE_NS ||
        (survivor->vitals.awake_wall_ns > dead->seen_wall_ns && !survivor->is_running))
        return false;

    bool are_here = survivor->is_on_this_host && dead->is_on_this_host;
    return are_here || survivor->ending.kind || survivor->vitals.stop_wall_ns;
}

static const struct ended_rank *find_killed_first(const struct ended_ranks *ranks) {
    const struct ended_rank *first = NULL;
    for (uint32_t i = 0; i < ranks->all.count; i++) {
        const struct ended_rank *rank = &ranks->all.items[i];
        if (rank->is_silent && (!first || rank->seen_wall_ns < first->seen_wall_ns))
            first = rank;
    }

    if (!first || !first->vitals.beats ||
        was_asked_to_stop(ranks, first->seen_wall_ns + SILENCE_NS, ORDERLY_STOP_NS))
        return NULL;

    for (uint32_t i = 0; i < ranks->all.count; i++) {
        if (has_outlived(&ranks->all.items[i], first))
            return first;
    }
    return NULL;
}

bool cause_memory_was_short(const struct vitals *vitals) {
    if (!vitals->pool_limit_bytes || vitals->pool_used_bytes > vitals->pool_limit_bytes)
        return false;

    uint64_t left_bytes = vitals->pool_limit_bytes - vitals->pool_used_bytes;
    return left_bytes <= vitals->pool_limit_bytes / 100 * SHORT_PERCENT ||
           left_bytes / RISES_TO_EXHAUSTION <= vitals->pool_rise_bytes;
}

/* A job that merely fits tightly may have been cancelled, so its memory must have been growing. */
static bool was_running_out(const struct ended_rank *rank) {
    return rank->vitals.pool_rise_bytes && cause_memory_was_short(&rank->vitals);
}

/* The kernel kills the largest process. `host` is 0 for any. */
static const struct ended_rank *find_largest_silent(const struct ended_ranks *ranks,
                                                    uint64_t host) {
    const struct ended_rank *largest = NULL;
    for (uint32_t i = 0; i < ranks->all.count; i++) {
        const struct ended_rank *rank = &ranks->all.items[i];
        if (rank->is_silent && (!host || rank->host == host) &&
            (!largest || rank->vitals.resident_bytes > largest->vitals.resident_bytes))
            largest = rank;
    }

    return largest;
}

static struct cause explain_silence(const struct ended_ranks *ranks) {
    const struct ended_rank *largest = find_largest_silent(ranks, 0), *short_of_memory = NULL;
    if (!largest)
        return (struct cause){CAUSE_NONE, NULL};

    for (uint32_t i = 0; i < ranks->all.count && !short_of_memory; i++) {
        if (ranks->all.items[i].is_silent && was_running_out(&ranks->all.items[i]))
            short_of_memory = find_largest_silent(ranks, ranks->all.items[i].host);
    }

    if (short_of_memory &&
        !was_asked_to_stop(ranks, short_of_memory->seen_wall_ns, ORDERLY_STOP_NS))
        return (struct cause){CAUSE_NO_MEMORY, short_of_memory};

    for (uint32_t i = 0; i < ranks->all.count; i++) {
        const struct ended_rank *rank = &ranks->all.items[i];
        if (rank->is_running || rank->ending.kind || rank->vitals.stop_wall_ns)
            return (struct cause){CAUSE_NONE, NULL};
    }
    return (struct cause){CAUSE_ALL_KILLED, largest};
}

static bool may_span_hosts(const struct ended_ranks *ranks, uint32_t job_size) {
    for (uint32_t i = 0; i < ranks->all.count; i++) {
        if (ranks->all.items[i].host != ranks->all.items[0].host)
            return true;
    }

    return ranks->all.count < job_size;
}

struct cause cause_find(const struct ended_ranks *ranks, uint32_t job_size) {
    const struct ended_rank *failed = find_first_failure(ranks), *killed = find_killed_first(ranks);
    if (killed && (!failed || killed->seen_wall_ns + SILENCE_NS <= failed->ending.wall_ns)) {
        bool lacked_memory = cause_memory_was_short(&killed->vitals);
        return (struct cause){lacked_memory ? CAUSE_NO_MEMORY : CAUSE_KILLED_FIRST, killed};
    }

    if (failed && failed->ending.flags & NOTED_STOP_BLOCKED && !failed->was_ended_by_mpi)
        return (struct cause){CAUSE_UNSEEN_STOP, failed};
    if (failed && !failed->may_have_lost_peer)
        return (struct cause){CAUSE_FAILURE, failed};

    struct cause silence = explain_silence(ranks);
    if (!failed || silence.kind == CAUSE_NO_MEMORY)
        return silence;
    return (struct cause){may_span_hosts(ranks, job_size) ? CAUSE_LOST_PEER : CAUSE_FAILURE,
                          failed};
}
