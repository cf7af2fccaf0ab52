#include "modes/sampling/report/system_time.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/blame_calls.h"

#include <fnmatch.h>
#include <math.h>

/* Most programs allocate or pickle a little, so either makes a finding only from this share. */
static const double LEAST_SYSTEM_SHARE = 0.2;

static bool is_call_for(const struct profile_node *node, enum system_use use) {
    return strcmp(node->attribute, ATTRIBUTE_LIBRARY_CALL) == 0 && system_use_of(node->name) == use;
}

struct system_time find_system_time(const struct measure *measure, uint32_t top,
                                    enum system_use use) {
    const struct summary *summary = measure->diagnosis->summary;
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct system_time time = {0};

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(summary->profile, top, row)) {
        if (!is_call_for(&nodes[row], use))
            continue;

        profile_number ns = measure_at(measure, row);
        time.ns += ns;
        if (ns > time.costliest.ns)
            time.costliest = (struct blame){
                .function = nodes[nodes[row].parent].parent,
                .line = nodes[row].parent,
                .callee = row,
                .ns = ns,
                .average_ns = spread_or_zero(summary_spread(summary, row, measure->metric).avg)};
    }

    return time;
}

/* Many programs allocate through a function of their own, whose callers are what to change. */
static bool is_allocation_wrapper(const struct measure *measure, uint32_t function) {
    const struct profile_node *nodes = measure->diagnosis->profile->nodes.items;
    return stacks_is_function(&nodes[nodes[function].parent]) &&
           fnmatch("*@(alloc|free|release|new|delete)*", nodes[function].name,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0 &&
           find_system_time(measure, function, SYSTEM_ALLOCATING).ns >=
               0.9L * measure_at(measure, function);
}

struct blame system_blame_past_wrapper(const struct measure *measure, struct blame blame) {
    if (!is_allocation_wrapper(measure, blame.function))
        return blame;

    /* The profile does not say which line called it, unless it has most of the caller's time. */
    uint32_t caller = measure->diagnosis->profile->nodes.items[blame.function].parent;
    bool has_most = measure_at(measure, blame.function) > 0.75L * measure_at(measure, caller);
    blame.line = has_most ? blame_costliest_part(measure, caller) : PROFILE_NONE;
    blame.function = caller;
    blame.callee = PROFILE_NONE;
    return blame;
}

profile_number system_main_thread_ns(const struct summary *summary, enum system_use use) {
    const struct profile *profile = summary->profile;
    uint32_t top = code_table(summary, TABLE_USER_STACKS);
    profile_number ns = 0;

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(profile, top, row)) {
        if (is_call_for(&profile->nodes.items[row], use))
            ns += spread_or_zero(summary_total(summary, row, METRIC_SAMPLED_WORK)) -
                  spread_or_zero(summary_total(summary, row, METRIC_SAMPLED_PARALLEL));
    }

    return ns / summary->ranks;
}

profile_number system_time_of_lines(const struct measure *measure, uint32_t top,
                                    enum system_use use) {
    const struct profile *profile = measure->diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    profile_number all_ns = 0;

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(profile, top, row)) {
        if (!is_call_for(&nodes[row], use))
            continue;

        uint32_t line = nodes[row].parent;
        profile_number ns =
            measure_at(measure, line) - measure_callees(measure, nodes[line].parent);
        for (uint32_t call = nodes[line].first_child; call != PROFILE_NONE;
             call = nodes[call].next_sibling)
            ns -= measure_at(measure, call);
        all_ns += fmaxl(0, fminl(ns, measure_at(measure, row) / 2));
    }

    return all_ns;
}

void blame_side_work(struct diagnosis *diagnosis, const struct side_work *side_work) {
    const struct profile *profile = diagnosis->profile;
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);
    uint32_t top = blame_region_row(diagnosis, PROFILE_ROOT);
    struct system_time time = find_system_time(&measure, top, side_work->use);

    /* Samples add up a rank's threads, which do it at the same time. */
    struct measure in_mpi = measure_of(diagnosis, METRIC_SAMPLED_MPI, NULL);
    profile_number run_ns = diagnosis->findings->run_ns;
    profile_number sampled_ns = fmaxl(run_ns, measure_at(&measure, top) + measure_at(&in_mpi, top));
    profile_number share = time.ns / sampled_ns;
    if (side_work->blocks_threads)
        share = fmaxl(share,
                      fminl(1, system_main_thread_ns(diagnosis->summary, side_work->use) / run_ns));
    if (share < LEAST_SYSTEM_SHARE || !blame_is_certain(diagnosis, time.ns / 2, time.ns))
        return;

    profile_number ns = time.ns;
    if (side_work->leaves_garbage)
        ns += system_time_of_lines(&measure, top, side_work->use);

    profile_number saved_share = share * ns / time.ns;
    if (side_work->causes_waits)
        saved_share = fminl(ns / measure_at(&measure, top), 2 * saved_share);

    profile_number saving_ns = AVOIDING_SAVES * saved_share * run_ns;
    saving_ns *= 1 - side_work->needed_share;
    struct finding *finding =
        diagnosis_report(diagnosis, side_work->kind, PROFILE_ROOT, saving_ns, side_work->advice);
    if (!finding)
        return;

    time.costliest = system_blame_past_wrapper(&measure, time.costliest);
    const struct blame *blame = &time.costliest;
    profile_number in_function_ns = find_system_time(&measure, blame->function, side_work->use).ns;
    blame_set_code(finding, profile, blame);
    text_add(&finding->evidence, side_work->name);
    evidence_add(finding, " takes {share} of the time, and {share} of that is in ", (double)share,
                 (double)(in_function_ns / time.ns));
    blame_add_function(&finding->evidence, profile, blame->function);
    evidence_add(finding, ".");

    blame_describe_callers(finding, profile, blame);
    blame_describe_missing_symbols(finding, &measure, blame);
}
