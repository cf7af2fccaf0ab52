/* Findings about MPI's objects: those that are made again and again, and the use of windows. */
#include "tools/report/findings/diagnosis.h"
#include "tools/report/mode.h"

#include <fnmatch.h>
#include <math.h>

/* For each rank. */
enum { MANY_OBJECTS = 20, MANY_CALLS = 1000 };

static const struct finding_kind setup_finding = {"repeated_setup", "Repeated set-up"};
static const struct finding_kind one_sided_finding = {"one_sided", "Time lost on a window"};

/* Larger operations take their time however they are joined. */
static const double SMALL_OPERATION_BYTES = 1024;
/* No network needs as long for a small one. */
static const double WAITING_OPERATION_NS = 100e3;

/* The calls of the functions that match a pattern. */
static struct calls calls_of(const struct diagnosis *diagnosis, const char *pattern) {
    const struct profile *profile = diagnosis->profile;
    struct calls calls = {0};

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (diagnosis->roles[node] >= ROLE_SYNCHRONISING && diagnosis->roles[node] != ROLES &&
            fnmatch(pattern, profile->nodes.items[node].name, FNM_EXTMATCH) == 0)
            diagnosis_add_calls(diagnosis, &calls, node);
    }

    return calls;
}

struct object {
    const char *noun;
    const char *makers, *freer;
    /* Of a collective one: the most that it is taken to need, for each doubling of the ranks. */
    double longest_ns;
};

static const struct object objects[] = {
    {"communicators",
     "MPI_@(Comm_@(dup*|split*|create?(_group|_from_group))|Intercomm_*|Cart_@(create|sub)|"
     "@(Graph|Dist_graph)_create*)",
     "MPI_Comm_free", 30e3},
    {"windows", "MPI_Win_@(create?(_c|_dynamic)|allocate*)", "MPI_Win_free", 100e3},
    {"datatypes",
     "MPI_Type_@(commit|contiguous*|?(h)vector*|?(h)indexed*|struct|dup|create_!(keyval))",
     "MPI_Type_free", 0},
};

/* Collective calls also wait for late ranks, though for no longer than the others work. */
static profile_number without_waiting_ns(const struct diagnosis *diagnosis, profile_number ns,
                                         profile_number longest_ns) {
    const struct summary *summary = diagnosis->summary;
    profile_number others_work_ns =
        (summary->ranks - 1) * spread_or_zero(summary->compute_time.avg);
    profile_number most_ns = fmaxl(longest_ns * fmax(1, log2(summary->ranks)), ns - others_work_ns);
    return fminl(diagnosis_unexplained_ns(diagnosis, ns, 0), most_ns);
}

static void report_setup(struct diagnosis *diagnosis, const struct object *object) {
    struct calls freed = calls_of(diagnosis, object->freer);
    if (freed.count < MANY_OBJECTS)
        return;

    struct calls made = calls_of(diagnosis, object->makers);
    profile_number ns = made.ns + freed.ns, own_ns = ns, waiting_ns = 0;
    if (object->longest_ns > 0) {
        own_ns = without_waiting_ns(diagnosis, ns, freed.count * object->longest_ns);
        waiting_ns = diagnosis_unexplained_ns(diagnosis, ns, 0) - own_ns;
    }

    /* Where ranks also meet in other calls, the waiting would only move there. Otherwise half of it
     * is taken to be saved. */
    bool meet_only_here = ns > 0.8 * diagnosis->summary->mpi_time.avg &&
                          diagnosis_calls(diagnosis, made.costliest).avg >= MANY_OBJECTS;
    profile_number saving_ns = BATCHING_SAVES * own_ns;
    bool mostly_waits = !diagnosis->crowded && meet_only_here && waiting_ns > own_ns;
    if (mostly_waits)
        saving_ns += waiting_ns / 2;

    struct finding *finding =
        diagnosis_report(diagnosis, &setup_finding, made.costliest, saving_ns, "");
    if (!finding)
        return;

    evidence_add(finding, "A rank makes and frees {count} {name}, which takes {time}.",
                 (double)freed.count, object->noun, (double)ns);
    text_truncate(&finding->advice, 0);
    text_printf(&finding->advice, "Make the %s once, before the loop, and use them again.",
                object->noun);

    if (mostly_waits) {
        evidence_add(finding, " Most of that is probably waiting for whichever rank comes last.");
        text_add(&finding->advice,
                 " If the wait moves to another call, even out each step's work.");
    }
}

void find_repeated_setup(struct diagnosis *diagnosis) {
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        report_setup(diagnosis, &objects[i]);
}

static const char *advice_for_operations(bool are_small, bool wait) {
    if (wait)
        return "These calls probably wait while their target computes. Let it call MPI now "
               "and then, or turn on your MPI's asynchronous progress";
    return are_small ? "Join the operations that go to one rank, with a buffer or a datatype"
                     : "Move less data, or move it less often";
}

static const char *advice_for_epochs(const char *call, bool can_be_joined, bool move_little) {
    bool is_passive = strstr(call, "lock") || strstr(call, "flush");
    if (can_be_joined && is_passive)
        return "Do more at a time: lock the window once with MPI_Win_lock_all, and complete many "
               "operations, or larger ones, with one flush";
    if (can_be_joined)
        return "Do more at a time: put many operations, or larger ones, between two of these calls";

    if (!is_passive)
        return "Move less data, synchronise less often, or even out the work between two of these "
               "calls";
    if (!move_little)
        return "Move less data, or compute while it moves. Your MPI may need asynchronous progress "
               "turned on for that";
    return "Hold locks briefly, or share them. If the target is computing meanwhile, make the "
           "window with MPI_Win_allocate, or turn on your MPI's asynchronous progress";
}

/* False also if the bytes were not counted. */
static bool has_small_operations(const struct summary *summary) {
    const struct traffic *traffic = traffic_at(&summary->traffic, PROFILE_ROOT);
    double bytes = (double)traffic->values[ONE_SIDED_BYTES_SENT] +
                   (double)traffic->values[ONE_SIDED_BYTES_RECEIVED];
    return summary->traffic.measured[TRAFFIC_ONE_SIDED] &&
           bytes <= SMALL_OPERATION_BYTES * (double)traffic->values[ONE_SIDED_CALLS];
}

/* A library such as Global Arrays chooses how its windows are used, and has its own findings. */
static bool is_in_library_call(const struct diagnosis *diagnosis, uint32_t node) {
    const struct profile_node *nodes = diagnosis->profile->nodes.items;
    const struct profile_node *caller = &nodes[nodes[node].parent];
    return modes_is_library_call(caller) || modes_is_library_setup(caller);
}

void find_one_sided(struct diagnosis *diagnosis) {
    struct calls epochs =
        calls_of(diagnosis, "MPI_Win_@(fence|start|complete|post|wait|?(un)lock*|flush*)");
    if (epochs.costliest == PROFILE_ROOT || is_in_library_call(diagnosis, epochs.costliest))
        return;

    struct calls operations =
        calls_of(diagnosis, "MPI_@(Put|Get|Rput|Rget|Accumulate|Raccumulate|@(G|Rg)et_accumulate|"
                            "Fetch_and_op|Compare_and_swap)?(_c)");
    bool is_in_operations = operations.ns > epochs.ns;
    struct calls blamed = is_in_operations ? operations : epochs;

    bool are_small = has_small_operations(diagnosis->summary);
    bool can_be_joined = are_small && blamed.count >= MANY_CALLS &&
                         epochs.ns + operations.ns < BRIEF_CALL_NS * blamed.count;
    const char *call = diagnosis->profile->nodes.items[blamed.costliest].name;
    bool operations_wait = are_small && operations.ns > WAITING_OPERATION_NS * operations.count;
    const char *advice = is_in_operations ? advice_for_operations(are_small, operations_wait)
                                          : advice_for_epochs(call, can_be_joined, are_small);

    /* Otherwise some of their time is needed. */
    profile_number ns = diagnosis_unexplained_ns(diagnosis, epochs.ns + operations.ns,
                                                 operations_wait ? 0 : operations.ns);
    if (can_be_joined)
        ns += diagnosis_untimed_ns(diagnosis, epochs.count + operations.count);

    struct finding *finding =
        diagnosis_report(diagnosis, &one_sided_finding, blamed.costliest,
                         can_be_joined ? BATCHING_SAVES * ns : ns / 2, advice);
    if (finding)
        evidence_add(
            finding,
            "A rank spends {time} in {count} calls that synchronise windows, and {time} in "
            "{count} operations on them.",
            (double)epochs.ns, (double)epochs.count, (double)operations.ns,
            (double)operations.count);
}
