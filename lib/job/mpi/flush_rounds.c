#include "job/mpi/flush_rounds.h"

#include "base/clock.h"

#include <sched.h>

enum { ARRIVAL, GIVING_UP, STEPS };
/* A step takes the maximum of each of these. The flag is "I am in MPI_Finalize" for ARRIVAL, and "I
 * gave up" for GIVING_UP. The negated key yields the least key, to see if all ranks agree. */
enum { FLAG, KEY, NEGATED_KEY, WORDS };

/* The latest round. Its buffers must outlast the flush that began it. */
static struct {
    MPI_Request requests[STEPS];
    int mine[STEPS][WORDS], most[STEPS][WORDS];
    bool pending;
} latest;

/* Flushes that found the latest round still pending. The other ranks will hold a round for each. */
static uint64_t rounds_owed;

static bool some_rank_has_ended(void) { return !latest.pending && latest.most[ARRIVAL][FLAG]; }

static void post(MPI_Comm comm, int step, bool flag, int key) {
    latest.mine[step][FLAG] = flag;
    latest.mine[step][KEY] = key;
    latest.mine[step][NEGATED_KEY] = -key;
    latest.pending = true;

    MPI_Request *request = &latest.requests[step];
    PMPI(Iallreduce)(latest.mine[step], latest.most[step], WORDS, MPI_INT, MPI_MAX, comm, request);
}

static bool is_done(int step) {
    int done = 1;
    PMPI(Test)(&latest.requests[step], &done, MPI_STATUS_IGNORE);
    return done;
}

static void wait_for_round(void) {
    for (int step = 0; step < STEPS; step++)
        PMPI(Wait)(&latest.requests[step], MPI_STATUS_IGNORE);
    latest.pending = false;
}

/* Finishes the rounds that this rank gave up on, as far as the others have come. */
static void catch_up(MPI_Comm comm, bool waits) {
    while (latest.pending && (waits || (is_done(ARRIVAL) && is_done(GIVING_UP)))) {
        wait_for_round();
        if (rounds_owed && !some_rank_has_ended()) {
            rounds_owed--;
            post(comm, ARRIVAL, false, 0);
            post(comm, GIVING_UP, true, 0);
        }
    }
}

enum round_outcome flush_rounds_join(MPI_Comm comm, int key) {
    catch_up(comm, false);
    if (some_rank_has_ended())
        return ROUND_SOME_HAD_ENDED;
    if (latest.pending) {
        rounds_owed++;
        return ROUND_SOME_WERE_LATE;
    }

    uint64_t due_ns = clock_monotonic_ns() + FLUSH_PATIENCE_MS * (NS_PER_SECOND / 1000);
    bool all_arrived;
    post(comm, ARRIVAL, false, key);
    while (!(all_arrived = is_done(ARRIVAL)) && clock_monotonic_ns() < due_ns)
        sched_yield();

    post(comm, GIVING_UP, !all_arrived, 0);
    if (!all_arrived)
        return ROUND_SOME_WERE_LATE;

    wait_for_round();
    if (some_rank_has_ended())
        return ROUND_SOME_HAD_ENDED;

    bool keys_agree = latest.most[ARRIVAL][KEY] == -latest.most[ARRIVAL][NEGATED_KEY];
    return keys_agree && !latest.most[GIVING_UP][FLAG] ? ROUND_ALL_CAME : ROUND_SOME_WERE_LATE;
}

void flush_rounds_end(MPI_Comm comm) {
    catch_up(comm, true);
    if (some_rank_has_ended())
        return;

    post(comm, ARRIVAL, true, 0);
    post(comm, GIVING_UP, false, 0);
    wait_for_round();
}
