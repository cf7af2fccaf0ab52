#include "modes/sampling/report/blame_mpi4py.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/blame_calls.h"
#include "modes/sampling/report/system_time.h"

#include <math.h>

static const struct finding_kind pickling_finding = {"pickling", "Pickled messages"};

/* Importing mpi4py takes some milliseconds, and a call with little data a few microseconds. */
static const double LEAST_MPI4PY_NS = 100e6, LEAST_PICKLING_NS_A_CALL = 20e3;
/* Small dictionaries, which are slow to pickle, take about 70 ns for each byte sent. */
static const double MOST_PICKLING_NS_A_BYTE = 500;
enum { MOST_CALLS_A_MESSAGE = 8 }; /* It is sent, probed for, measured and received. */
enum { SMALL_MESSAGE_BYTES = 1024 };

static profile_number mpi_calls_of_a_rank(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    uint32_t table = code_table(summary, TABLE_FUNCTIONS);
    uint32_t metric = profile_find_metric(profile, METRIC_CALLS);

    profile_number calls = 0;
    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row))
        calls += spread_or_zero(summary_spread(summary, row, metric).avg);
    return calls;
}

/* Many calls that move nothing are a loop of polls, and collectives cannot simply be joined. */
static bool are_small_messages(const struct summary *summary, profile_number calls) {
    const uint64_t *counts = traffic_at(&summary->traffic, PROFILE_ROOT)->values;
    profile_number messages = (profile_number)counts[P2P_MESSAGES_SENT];
    return messages / summary->ranks >= calls / MOST_CALLS_A_MESSAGE &&
           counts[P2P_BYTES_SENT] < messages * SMALL_MESSAGE_BYTES;
}

/* Calls such as MPI.Wtime are not counted, so a loop of them must be told by its lack of data. */
static bool sends_enough_to_pickle(const struct summary *summary, profile_number ns) {
    profile_number bytes = traffic_sent(traffic_at(&summary->traffic, PROFILE_ROOT));
    return ns <= bytes / summary->ranks * MOST_PICKLING_NS_A_BYTE;
}

static struct finding *find_kind(struct findings *findings, const struct finding_kind *kind) {
    for (uint32_t i = 0; i < findings->all.count; i++) {
        if (findings->all.items[i].kind == kind)
            return &findings->all.items[i];
    }

    return NULL;
}

/* The calling lines take time for each message too. Ranks wait in MPI for one another's work, so
 * the rest of the run shrinks as the work does, though by no more than is taken from that. */
static profile_number saving_in_python_ns(const struct measure *work, uint32_t top,
                                          profile_number mpi4py_ns, profile_number rest_ns) {
    profile_number ns = mpi4py_ns + system_time_of_lines(work, top, SYSTEM_IN_MPI4PY);
    return AVOIDING_SAVES * fminl(rest_ns * fminl(1, ns / measure_at(work, top)), 2 * ns);
}

/* MPI's own times do not show what each call costs in the binding. */
static void blame_many_messages(const struct measure *work, uint32_t top,
                                profile_number mpi4py_ns) {
    struct diagnosis *diagnosis = work->diagnosis;
    struct finding *known = find_kind(diagnosis->findings, &small_messages_finding);
    if (known) {
        profile_number rest_ns = diagnosis->findings->run_ns - known->saving_ns / BATCHING_SAVES;
        known->saving_ns += saving_in_python_ns(work, top, mpi4py_ns, rest_ns);
        evidence_add(known, " mpi4py itself takes {time} more.", (double)mpi4py_ns);
        return;
    }

    blame_side_work(diagnosis,
                    &(struct side_work){
                        .kind = &small_messages_finding,
                        .use = SYSTEM_IN_MPI4PY,
                        .causes_waits = true,
                        .name = "Passing so many messages through mpi4py",
                        .advice = "Gather the data in one NumPy array, and send that as one "
                                  "message, with comm.Send or the like",
                    });
}

void blame_mpi4py(struct diagnosis *diagnosis) {
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);
    uint32_t top = blame_region_row(diagnosis, PROFILE_ROOT);
    profile_number ns = find_system_time(&measure, top, SYSTEM_IN_MPI4PY).ns;
    profile_number calls = mpi_calls_of_a_rank(diagnosis->summary);
    if (ns < LEAST_MPI4PY_NS || !calls)
        return;

    if (ns < calls * LEAST_PICKLING_NS_A_CALL) {
        if (are_small_messages(diagnosis->summary, calls))
            blame_many_messages(&measure, top, ns);
        return;
    }

    if (!sends_enough_to_pickle(diagnosis->summary, ns))
        return;

    blame_side_work(
        diagnosis,
        &(struct side_work){
            .kind = &pickling_finding,
            .use = SYSTEM_IN_MPI4PY,
            .causes_waits = true,
            .leaves_garbage = true,
            .name = "Pickling and unpickling the objects that mpi4py sends",
            .advice =
                "Keep the data in NumPy arrays, and send them with the methods that begin with "
                "a capital, such as comm.Send or comm.Allgather",
        });
}
