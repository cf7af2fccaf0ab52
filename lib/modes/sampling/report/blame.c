#include "modes/sampling/report/blame.h"

#include "modes/sampling/code.h"
#include "profile/user_code.h"
#include "table/function_name.h"
#include "table/row_path.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

enum { SHOWN_CALLERS = 3, NAME_WIDTH = 32 };

uint32_t blame_region_row(const struct diagnosis *diagnosis, uint32_t region) {
    const struct profile *profile = diagnosis->profile;
    uint32_t *path = node_ancestors(profile, region);
    uint32_t row = code_table(diagnosis->summary, TABLE_USER_STACKS);
    for (uint32_t i = 0; path && i < profile->nodes.items[region].depth; i++)
        row = profile_find_node(profile, row, profile->nodes.items[path[i]].name);

    free(path);
    return row;
}

struct measure measure_of(struct diagnosis *diagnosis, const char *metric,
                          const struct finding *uneven) {
    return (struct measure){diagnosis, profile_find_metric(diagnosis->profile, metric), uneven};
}

static profile_number average_over(const struct profile_cell *cell, const struct rank_set *ranks) {
    profile_number sum = 0;
    for (uint32_t i = 0; i < profile_cell_entries(cell); i++) {
        struct rank_value entry = profile_cell_entry(cell, i);
        if (rank_set_has(ranks, entry.rank))
            sum += entry.value;
    }

    return sum / ranks->count;
}

profile_number measure_at(const struct measure *measure, uint32_t row) {
    const struct profile *profile = measure->diagnosis->profile;
    struct spread time = summary_spread(measure->diagnosis->summary, row, measure->metric);
    if (!measure->uneven)
        return spread_or_zero(time.avg);

    const struct rank_set *slow = &measure->uneven->ranks;
    if (!time.ranks || !slow->count)
        return 0;
    if (profile->has_rank_values)
        return average_over(profile_find_cell(profile, row, measure->metric), slow) - time.avg;

    /* A large job's profile has only the extremes. */
    bool slow_have_most = rank_set_has(slow, time.max_rank);
    return spread_or_zero((slow_have_most ? time.max : time.min) - time.avg);
}

profile_number measure_callees(const struct measure *measure, uint32_t function) {
    const struct profile_node *nodes = measure->diagnosis->profile->nodes.items;
    profile_number ns = 0;

    for (uint32_t row = nodes[function].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (stacks_is_function(&nodes[row]))
            ns += fmaxl(0, measure_at(measure, row));
    }

    return ns;
}

/* A function may be reached in several ways, and has a row for each. */
struct function_total {
    uint32_t best_row;
    profile_number best_ns, ns, average_ns;
};

struct function_totals {
    ARRAY(struct function_total) all;
    struct map by_name;
};

/* Whether a caller is the same function, whose time then includes this row's. */
static bool is_recursive(const struct profile_node *nodes, uint32_t row) {
    for (uint32_t at = nodes[row].parent; stacks_is_function(&nodes[at]); at = nodes[at].parent) {
        if (nodes[at].name == nodes[row].name) /* A profile's equal strings share one address. */
            return true;
    }

    return false;
}

/* Adds the total if it is not there yet. NULL when memory runs out. */
static struct function_total *total_of(struct function_totals *totals, const char *name) {
    uint32_t index = map_find(&totals->by_name, (uintptr_t)name);
    if (index < totals->all.count)
        return &totals->all.items[index];

    if (!map_add(&totals->by_name, (uintptr_t)name, totals->all.count))
        return NULL;
    return ARRAY_ADD(totals->all);
}

/* Returns false when memory runs out. */
static bool add_to_total(struct function_totals *totals, const struct measure *measure,
                         uint32_t row) {
    const struct summary *summary = measure->diagnosis->summary;
    struct function_total *total = total_of(totals, summary->profile->nodes.items[row].name);
    if (!total)
        return false;

    profile_number ns = measure_at(measure, row);
    total->ns += ns;
    total->average_ns += spread_or_zero(summary_spread(summary, row, measure->metric).avg);
    if (ns > total->best_ns) {
        total->best_ns = ns;
        total->best_row = row;
    }

    return true;
}

/* Regions have rows too, and do not count as depth. */
static uint32_t callers_of(const struct profile_node *nodes, uint32_t row) {
    uint32_t count = 0;
    for (uint32_t at = nodes[row].parent; stacks_is_function(&nodes[at]); at = nodes[at].parent)
        count++;
    return count;
}

/* Whether one caller brings nearly all of a function's excess, while others use it evenly. */
static bool is_shared_helper(const struct measure *measure, const struct function_total *total) {
    struct spread best =
        summary_spread(measure->diagnosis->summary, total->best_row, measure->metric);
    return measure->uneven && total->best_ns >= 0.75L * total->ns &&
           best.avg < 0.7L * total->average_ns;
}

/* Whether the caller of a function's costliest row is a better place to name. */
static bool yields_to_caller(const struct measure *measure, const struct function_total *total) {
    const struct profile_node *nodes = measure->diagnosis->profile->nodes.items;
    return callers_of(nodes, total->best_row) &&
           (is_shared_helper(measure, total) ||
            code_is_inlined_lambda(nodes[total->best_row].name));
}

static const struct function_total *choose_deepest(const struct function_totals *totals,
                                                   const struct measure *measure) {
    const struct profile_node *nodes = measure->diagnosis->profile->nodes.items;
    profile_number most_ns = 0;
    for (uint32_t i = 0; i < totals->all.count; i++)
        most_ns = fmaxl(most_ns, totals->all.items[i].ns);

    const struct function_total *chosen = NULL;
    uint32_t deepest = 0;
    for (uint32_t i = 0; most_ns > 0 && i < totals->all.count; i++) {
        const struct function_total *total = &totals->all.items[i];
        if (total->ns < most_ns / 2 || yields_to_caller(measure, total))
            continue;

        uint32_t depth = callers_of(nodes, total->best_row);
        if (!chosen || depth > deepest || (depth == deepest && total->ns > chosen->ns)) {
            chosen = total;
            deepest = depth;
        }
    }

    return chosen;
}

uint32_t blame_costliest_part(const struct measure *measure, uint32_t row) {
    const struct profile *profile = measure->diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t best = PROFILE_NONE;
    profile_number most_ns = 0;

    for (uint32_t child = row == PROFILE_NONE ? row : nodes[row].first_child; child != PROFILE_NONE;
         child = nodes[child].next_sibling) {
        profile_number ns = measure_at(measure, child);
        if (ns > most_ns && !stacks_is_function(&nodes[child]) &&
            !profile_is_others(profile, child)) {
            best = child;
            most_ns = ns;
        }
    }

    return best;
}

struct blame blame_find(const struct measure *measure, uint32_t top) {
    struct diagnosis *diagnosis = measure->diagnosis;
    const struct profile *profile = diagnosis->profile;
    const struct profile_node *nodes = profile->nodes.items;
    struct function_totals totals = {0};

    for (uint32_t row = top; row != PROFILE_NONE && !diagnosis->failed;
         row = profile_walk(profile, top, row)) {
        if (stacks_is_function(&nodes[row]) && !profile_is_others(profile, row) &&
            !is_recursive(nodes, row))
            diagnosis->failed |= !add_to_total(&totals, measure, row);
    }

    const struct function_total *chosen = choose_deepest(&totals, measure);
    struct blame blame = {.function = PROFILE_NONE};
    if (chosen)
        blame = (struct blame){
            .function = chosen->best_row, .ns = chosen->ns, .average_ns = chosen->average_ns};

    blame.line = blame_costliest_part(measure, blame.function);
    blame.callee = blame_costliest_part(measure, blame.line);

    free(totals.all.items);
    map_free(&totals.by_name);
    return blame;
}

static profile_number most_on_a_rank(const struct summary *summary, const char *metric_name) {
    uint32_t metric = profile_find_metric(summary->profile, metric_name);
    return spread_or_zero(summary_spread(summary, code_table(summary, TABLE_SAMPLED), metric).max);
}

profile_number blame_sample_ns(const struct diagnosis *diagnosis) {
    return most_on_a_rank(diagnosis->summary, METRIC_SAMPLE_WEIGHT);
}

/* A count of n samples varies by about the square root of n. */
profile_number blame_sampling_error_ns(const struct diagnosis *diagnosis,
                                       profile_number sampled_ns) {
    return 1.5L * sqrtl(sampled_ns * blame_sample_ns(diagnosis));
}

/* A rank's samples add up to a known time, so a function that has most of them varies less. */
bool blame_is_certain(const struct diagnosis *diagnosis, profile_number ns,
                      profile_number sampled_ns) {
    profile_number share = sampled_ns / most_on_a_rank(diagnosis->summary, METRIC_SAMPLED);
    return ns > blame_sampling_error_ns(diagnosis, sampled_ns * (1 - fminl(share, 0.75L)));
}

bool blame_is_only_suspect(const struct diagnosis *diagnosis, profile_number ns,
                           profile_number work_ns, profile_number wait_ns) {
    /* The rest causes the longest wait if one rank does all of it. */
    profile_number rest_ns = work_ns - ns;
    return ns > work_ns / 2 && rest_ns * (diagnosis->summary->ranks - 1) < wait_ns / 2;
}

void blame_set_code(struct finding *finding, const struct profile *profile,
                    const struct blame *blame) {
    const struct profile_node *nodes = profile->nodes.items;
    finding_set_code(finding, nodes[blame->function].name,
                     blame->line == PROFILE_NONE ? "" : nodes[blame->line].name);
}

void blame_add_function(struct text *text, const struct profile *profile, uint32_t function) {
    function_name_add(text, profile->nodes.items[function].name, NAME_WIDTH);
}

/* gfortran makes a `main` that only calls the user's main program. */
static bool is_fortran_wrapper(const struct profile_node *nodes, uint32_t function) {
    if (strcmp(nodes[function].name, "main") != 0)
        return false;

    for (uint32_t row = nodes[function].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (strcmp(nodes[row].name, "MAIN__") == 0 ||
            (stacks_is_line(&nodes[row]) &&
             fnmatch("*.[fF]*:*", basename(nodes[row].name), 0) == 0))
            return true;
    }

    return false;
}

static uint32_t callers_in_source(const struct profile_node *nodes, uint32_t row) {
    uint32_t count = 0;
    for (uint32_t at = nodes[row].parent; stacks_is_function(&nodes[at]); at = nodes[at].parent)
        count += !is_fortran_wrapper(nodes, at);
    return count;
}

void blame_describe_callers(struct finding *finding, const struct profile *profile,
                            const struct blame *blame) {
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t count = callers_in_source(nodes, blame->function);
    uint32_t *path = count ? node_ancestors(profile, blame->function) : NULL;
    if (!path)
        return;

    uint32_t end = nodes[blame->function].depth - 1;
    uint32_t shown = count < SHOWN_CALLERS ? count : SHOWN_CALLERS;
    evidence_add(finding, shown < count ? " It is called from ... > " : " It is called from ");

    for (uint32_t i = end - shown; i < end; i++) {
        function_name_add(&finding->evidence, nodes[path[i]].name, NAME_WIDTH);
        evidence_add(finding, i + 1 < end ? " > " : ".");
    }

    free(path);
}

void blame_describe_missing_symbols(struct finding *finding, const struct measure *measure,
                                    const struct blame *blame) {
    const struct profile_node *nodes = measure->diagnosis->profile->nodes.items;
    if (blame->line == PROFILE_NONE || code_has_line(nodes[blame->line].name))
        return;

    /* Without a line, the row is named for the program or library. */
    const char *module = nodes[blame->line].name;
    bool calls_stripped =
        blame->callee != PROFILE_NONE &&
        strcmp(nodes[blame->callee].attribute, ATTRIBUTE_STRIPPED) == 0 &&
        measure_at(measure, blame->callee) > measure_at(measure, blame->function) / 2;

    if (calls_stripped)
        evidence_add(finding, " Debug symbols for {name} would name the functions beneath it.",
                     nodes[blame->callee].name);
    else if (!code_has_symbol(nodes[blame->function].name))
        evidence_add(finding, " Debug symbols for {name} would name the function.", module);
    else
        evidence_add(finding, " Debug symbols (-g) for {name} would give the line.", module);
}
