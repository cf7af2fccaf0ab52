/* Findings about MPI's objects: those that are made again and again, and the use of windows. */
#include "tools/report/findings/diagnosis.h"
#include "tools/report/mode.h"

#include <fnmatch.h>
#include <math.h>

/* For each rank. */
enum { MANY_OBJECTS = 20, MANY_EPOCHS = 1000 };

static const struct finding_kind setup_finding = {"repeated_setup", "Repeated set-up"};
static const struct finding_kind one_sided_finding = {"one_sided", "Time lost on a window"};

/* For each doubling of the ranks. A call that takes longer is taken to be waiting for some rank. */
static const double LONGEST_SETUP_NS = 500e3;

/* The calls of the functions that match a pattern, for the average rank. */
struct calls {
    profile_number count, ns;
    uint32_t costliest; /* In the tree, or PROFILE_ROOT. */
};

static struct calls calls_of(const struct diagnosis *diagnosis, const char *pattern) {
    const struct profile *profile = diagnosis->profile;
    struct calls calls = {.costliest = PROFILE_ROOT};
    profile_number most_ns = 0;

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (diagnosis->roles[node] < ROLE_SYNCHRONISING || diagnosis->roles[node] == ROLES ||
            fnmatch(pattern, profile->nodes.items[node].name, FNM_EXTMATCH) != 0)
            continue;

        profile_number ns = spread_or_zero(diagnosis_time(diagnosis, node).avg);
        calls.count += spread_or_zero(diagnosis_calls(diagnosis, node).avg);
        calls.ns += ns;
        if (ns > most_ns) {
            most_ns = ns;
            calls.costliest = node;
        }
    }

    return calls;
}

struct object {
    const char *noun;
    const char *makers, *freer;
    bool is_collective;
};

static const struct object objects[] = {
    {"communicators",
     "MPI_@(Comm_@(dup*|split*|create?(_group|_from_group))|Intercomm_*|Cart_@(create|sub)|"
     "@(Graph|Dist_graph)_create*)",
     "MPI_Comm_free", true},
    {"windows", "MPI_Win_@(create?(_c|_dynamic)|allocate*)", "MPI_Win_free", true},
    {"datatypes",
     "MPI_Type_@(commit|contiguous*|?(h)vector*|?(h)indexed*|struct|dup|create_!(keyval))",
     "MPI_Type_free", false},
};

static void report_setup(struct diagnosis *diagnosis, const struct object *object) {
    struct calls freed = calls_of(diagnosis, object->freer);
    if (freed.count < MANY_OBJECTS)
        return;

    struct calls made = calls_of(diagnosis, object->makers);
    profile_number ns = made.ns + freed.ns, own_ns = ns;
    if (object->is_collective) {
        double doublings = fmax(1, log2(diagnosis->summary->ranks));
        own_ns = fminl(diagnosis_unexplained_ns(diagnosis, ns, 0),
                       freed.count * LONGEST_SETUP_NS * doublings);
    }

    struct finding *finding =
        diagnosis_report(diagnosis, &setup_finding, made.costliest, BATCHING_SAVES * own_ns, "");
    if (!finding)
        return;

    evidence_add(finding, "A rank makes and frees {count} {name}, which takes {time}.",
                 (double)freed.count, object->noun, (double)ns);
    text_truncate(&finding->advice, 0);
    text_printf(&finding->advice, "Make the %s once, before the loop, and use them again.",
                object->noun);
}

void find_repeated_setup(struct diagnosis *diagnosis) {
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        report_setup(diagnosis, &objects[i]);
}

static const char *advice_for_window(const char *call, bool are_brief) {
    bool is_passive = strstr(call, "lock") || strstr(call, "flush");
    if (are_brief && is_passive)
        return "Do more at a time: lock the window once with MPI_Win_lock_all, and complete many "
               "operations, or larger ones, with one flush";
    if (are_brief)
        return "Do more at a time: put many operations, or larger ones, between two of these calls";
    if (is_passive)
        return "Hold locks briefly, or share them. If the target is computing meanwhile, make the "
               "window with MPI_Win_allocate, or turn on your MPI's asynchronous progress";
    return "Move less data, synchronise less often, or even out the work between two of these "
           "calls";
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
    bool are_brief =
        epochs.count >= MANY_EPOCHS && epochs.ns + operations.ns < BRIEF_CALL_NS * epochs.count;

    /* Where the calls are long, some of their time is needed. */
    profile_number ns = diagnosis_unexplained_ns(diagnosis, epochs.ns, 0) + operations.ns;
    const char *call = diagnosis->profile->nodes.items[epochs.costliest].name;
    struct finding *finding = diagnosis_report(diagnosis, &one_sided_finding, epochs.costliest,
                                               are_brief ? BATCHING_SAVES * ns : ns / 2,
                                               advice_for_window(call, are_brief));
    if (finding)
        evidence_add(
            finding,
            "A rank spends {time} in {count} calls that synchronise windows, and {time} in "
            "{count} operations on them.",
            (double)epochs.ns, (double)epochs.count, (double)operations.ns,
            (double)operations.count);
}
