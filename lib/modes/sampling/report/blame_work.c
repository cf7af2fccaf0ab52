#include "modes/sampling/report/blame_work.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "modes/sampling/report/blame_calls.h"
#include "profile/user_code.h"
#include "table/function_name.h"
#include "table/units.h"

#include <math.h>

enum { CALL_WIDTH = 32 };

static const double NEARLY_ALL = 0.98;
/* Of a rank's time, what a throttled core or busy memory is taken to account for at most. */
static const double MOST_FROM_SLOWER_CORE = 0.3;

/* How the ranks share the blamed function. */
enum sharing {
    SHARED_UNEVENLY,
    SERIAL,       /* Only one rank runs it, and the others have nothing to do instead. */
    SEPARATE_TASK /* Only the slow ranks run it, and the others run other code. */
};

static profile_number slow_ranks_ns(const struct blame *blame) {
    return blame->average_ns + blame->ns;
}

static profile_number average_ns(const struct measure *measure, uint32_t row) {
    return spread_or_zero(summary_spread(measure->diagnosis->summary, row, measure->metric).avg);
}

/* The slow ranks' part of all ranks' time, given the average and their excess over it. */
static profile_number slow_ranks_part(const struct measure *measure, profile_number average,
                                      profile_number excess) {
    uint32_t slow_count = measure->uneven->ranks.count, ranks = measure->diagnosis->summary->ranks;
    return (average + excess) * slow_count / (average * ranks);
}

static profile_number slow_ranks_part_at(const struct measure *measure, uint32_t row) {
    return slow_ranks_part(measure, average_ns(measure, row), measure_at(measure, row));
}

static profile_number other_ranks_ns(const struct measure *measure, const struct blame *blame) {
    uint32_t slow_count = measure->uneven->ranks.count, ranks = measure->diagnosis->summary->ranks;
    return fmaxl(0, blame->average_ns * ranks - slow_ranks_ns(blame) * slow_count) /
           (ranks - slow_count);
}

static bool only_slow_ranks_run(const struct measure *measure, const struct blame *blame) {
    return slow_ranks_part(measure, blame->average_ns, blame->ns) >= NEARLY_ALL;
}

/* Of a function's lines, those that take the slow ranks twice as long as the others. */
static struct blame find_uneven_lines(const struct measure *measure, const struct blame *function) {
    const struct profile_node *nodes = measure->diagnosis->profile->nodes.items;
    struct blame lines = {
        .function = function->function, .line = function->line, .callee = function->callee};

    for (uint32_t row = nodes[function->function].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        struct blame line = {.ns = measure_at(measure, row),
                             .average_ns = average_ns(measure, row)};
        if (stacks_is_line(&nodes[row]) && code_has_line(nodes[row].name) &&
            other_ranks_ns(measure, &line) <= slow_ranks_ns(&line) / 2 &&
            blame_is_certain(measure->diagnosis, line.ns, slow_ranks_ns(&line))) {
            lines.ns += line.ns;
            lines.average_ns += line.average_ns;
            lines.line_count++;
        } else if (row == function->line) {
            return (struct blame){0};
        }
    }

    return lines;
}

/* A script, or a long `main`, does many things in one function. If a few of its lines are uneven
 * and the rest is not, figures and advice about the whole function would mislead. */
static struct blame narrow_to_lines(const struct measure *measure, const struct blame *function) {
    struct blame lines = find_uneven_lines(measure, function);
    if (!lines.line_count || lines.line == PROFILE_NONE || only_slow_ranks_run(measure, function))
        return *function;

    if (only_slow_ranks_run(measure, &lines) && lines.ns >= 0.8L * function->ns)
        return lines;

    /* A slower core adds to every line, so half of the excess is enough if they stand out. Far
     * more than all of it means that other lines make up for them. */
    bool stand_out = lines.ns / slow_ranks_ns(&lines) >= 2 * function->ns / slow_ranks_ns(function);
    bool explain_it = lines.ns >= function->ns / 2 && lines.ns <= 1.5L * function->ns;
    return stand_out && explain_it ? lines : *function;
}

/* Adds the name of `function`, or the blamed lines if there are such. */
static void add_work(struct text *text, const struct profile *profile, const struct blame *blame,
                     uint32_t function) {
    if (!blame->line_count) {
        blame_add_function(text, profile, function);
        return;
    }

    text_printf(text, "line %s", strrchr(profile->nodes.items[blame->line].name, ':') + 1);
    if (blame->line_count == 2)
        text_add(text, " and one other line");
    else if (blame->line_count > 2)
        text_printf(text, " and %u other lines", blame->line_count - 1);
    text_add(text, " of ");
    blame_add_function(text, profile, blame->function);
}

/* The outermost of the function and its callers that only the slow ranks run. */
static uint32_t task_of(const struct measure *measure, uint32_t function) {
    const struct profile_node *nodes = measure->diagnosis->profile->nodes.items;
    while (stacks_is_code(&nodes[nodes[function].parent]) &&
           slow_ranks_part_at(measure, nodes[function].parent) >= NEARLY_ALL)
        function = nodes[function].parent;
    return function;
}

/* Whether the others spend a tenth of the blamed time in code that the slow ranks never run. */
static bool others_have_own_task(const struct measure *measure, const struct blame *blame,
                                 uint32_t top) {
    const struct profile *profile = measure->diagnosis->profile;
    uint32_t slow_count = measure->uneven->ranks.count, ranks = measure->diagnosis->summary->ranks;

    for (uint32_t row = top; row != PROFILE_NONE; row = profile_walk(profile, top, row)) {
        const struct profile_node *node = &profile->nodes.items[row];
        bool is_task = strcmp(node->attribute, ATTRIBUTE_FUNCTION) == 0 ||
                       (blame->line_count && node->parent == blame->function);

        profile_number ns = average_ns(measure, row) * ranks / (ranks - slow_count);
        if (is_task && ns >= slow_ranks_ns(blame) / 10 &&
            slow_ranks_part_at(measure, row) <= 1 - NEARLY_ALL &&
            blame_is_certain(measure->diagnosis, ns / 2, ns))
            return true;
    }

    return false;
}

/* It was named from the work before one call, at which the other ranks stand idle. */
static bool is_named_by_phase(const struct finding *finding) {
    return finding->code.function.length > 0;
}

static enum sharing sharing_of(const struct measure *measure, const struct blame *blame,
                               uint32_t top) {
    if (!only_slow_ranks_run(measure, blame))
        return SHARED_UNEVENLY;
    if (!is_named_by_phase(measure->uneven) && others_have_own_task(measure, blame, top))
        return SEPARATE_TASK;
    return measure->uneven->ranks.count == 1 ? SERIAL : SHARED_UNEVENLY;
}

/* The function, or else the library call, that has most of the blamed function's excess. */
static uint32_t main_callee(const struct measure *measure, const struct blame *blame) {
    const struct profile_node *nodes = measure->diagnosis->profile->nodes.items;
    for (uint32_t row = nodes[blame->function].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (strcmp(nodes[row].attribute, ATTRIBUTE_FUNCTION) == 0 &&
            !code_is_inlined_lambda(nodes[row].name) && measure_at(measure, row) > blame->ns / 2)
            return row;
    }

    if (blame->callee != PROFILE_NONE &&
        strcmp(nodes[blame->callee].attribute, ATTRIBUTE_LIBRARY_CALL) == 0 &&
        measure_at(measure, blame->callee) > blame->ns / 2)
        return blame->callee;
    return PROFILE_NONE;
}

static bool calls_mpi(const struct measure *measure, uint32_t function) {
    struct measure in_mpi = measure_of(measure->diagnosis, METRIC_SAMPLED_MPI, NULL);
    return measure_at(&in_mpi, function) > 0;
}

static void describe_function(struct finding *finding, const struct measure *measure,
                              const struct blame *blame, enum sharing sharing) {
    const struct profile *profile = measure->diagnosis->profile;

    evidence_add(finding, sharing == SHARED_UNEVENLY ? "{Ranks}" : "{Ranks} alone");
    evidence_add(finding,
                 finding->ranks.count == 1 ? " spends {time} in " : " each spend {time} in ",
                 (double)slow_ranks_ns(blame));
    add_work(&finding->evidence, profile, blame, blame->function);
    if (sharing != SHARED_UNEVENLY && !blame->line_count && calls_mpi(measure, blame->function))
        evidence_add(finding, ", outside MPI");

    if (sharing == SHARED_UNEVENLY)
        evidence_add(finding, ", against {time} on the others",
                     (double)other_ranks_ns(measure, blame));
    else if (sharing == SEPARATE_TASK)
        evidence_add(finding, ", while the others have a different task");

    uint32_t callee = main_callee(measure, blame);
    if (callee != PROFILE_NONE) {
        evidence_add(finding, sharing == SHARED_UNEVENLY ? "; most of the difference is in "
                                                         : "; most of that is in ");
        function_name_add(&finding->evidence, profile->nodes.items[callee].name, CALL_WIDTH);
    }

    evidence_add(finding, ".");
}

/* Of the slow ranks' time in a row, the part that is above the average. */
static profile_number excess_share_at(const struct measure *measure, uint32_t row) {
    profile_number ns = measure_at(measure, row);
    return ns / (average_ns(measure, row) + ns);
}

/* The deepest function may handle one number at a time. Work is divided further out: in the
 * outermost caller that is as uneven, makes no MPI call, and is not the whole program. */
static uint32_t function_to_divide(const struct measure *measure, const struct blame *blame) {
    const struct profile_node *nodes = measure->diagnosis->profile->nodes.items;
    profile_number share = blame->ns / slow_ranks_ns(blame);
    uint32_t function = blame->function;

    for (uint32_t caller = nodes[function].parent;
         stacks_is_code(&nodes[caller]) && stacks_is_code(&nodes[nodes[caller].parent]);
         caller = nodes[caller].parent) {
        if (calls_mpi(measure, caller) || measure_at(measure, caller) < 0.9L * blame->ns ||
            fabsl(excess_share_at(measure, caller) - share) > 0.1L * share)
            break;

        /* A Python decorator's inner function stands around many others. */
        if (!strstr(nodes[caller].name, ".<locals>."))
            function = caller;
    }

    return function;
}

/* A slower core adds a little to everything that a rank does. So does a little more data. */
static bool may_be_slower_core(const struct measure *measure, const struct blame *blame) {
    profile_number share = blame->ns / slow_ranks_ns(blame);
    profile_number slow_part =
        (profile_number)measure->uneven->ranks.count / measure->diagnosis->summary->ranks;
    uint32_t whole_run = blame_region_row(measure->diagnosis, PROFILE_ROOT);

    /* The share by which they pass the average, as one by which they pass the others. */
    return share / (1 - slow_part) < MOST_FROM_SLOWER_CORE &&
           share < 1.5L * excess_share_at(measure, whole_run);
}

/* If the slow ranks have less of other work, not all of the function's excess should move. */
static profile_number share_to_move(const struct measure *measure, const struct blame *blame) {
    const struct finding *finding = measure->uneven;
    uint32_t top = blame_region_row(measure->diagnosis, finding->node);
    profile_number lead_ns = fmaxl(finding->saving_ns, measure_at(measure, top));
    return fminl(blame->ns, lead_ns) / slow_ranks_ns(blame);
}

static void advise_moving_work(struct text *advice, const struct measure *measure,
                               const struct blame *blame) {
    if (may_be_slower_core(measure, blame))
        text_add(advice, "Run again, since a slower core looks the same. If the same ranks are "
                         "slow and have more to do, move");
    else
        text_add(advice, "Move");

    text_printf(advice, " about %.0Lf%% of the work of ", 100 * share_to_move(measure, blame));
    add_work(advice, measure->diagnosis->profile, blame, function_to_divide(measure, blame));
    text_add(advice, " from ");
    units_add_rank_words(advice, &measure->uneven->ranks, false);
    text_add(advice, " to the other ranks.");
}

static void set_advice(struct finding *finding, const struct measure *measure,
                       const struct blame *blame, enum sharing sharing) {
    const struct profile *profile = measure->diagnosis->profile;
    struct text *advice = &finding->advice;
    text_truncate(advice, 0);

    if (sharing == SERIAL) {
        text_add(advice, "Split the work of ");
        add_work(advice, profile, blame, function_to_divide(measure, blame));
        text_add(advice, " among all ranks, or let the others go on meanwhile.");
        if (calls_mpi(measure, blame->function) && !blame->line_count)
            text_add(advice, " If they all run that code, spread its data more evenly.");
    } else if (sharing == SEPARATE_TASK) {
        text_add(advice, "Give more of the ranks to the task in ");
        add_work(advice, profile, blame, task_of(measure, blame->function));
        text_add(advice, ", or let every rank do a part of each task.");
    } else {
        advise_moving_work(advice, measure, blame);
    }
}

/* What evening out the blamed function saves, if that is certainly less than the finding's saving.
 * Otherwise 0. */
static profile_number partial_saving_ns(const struct measure *measure, const struct blame *blame) {
    profile_number ns = fmaxl(blame->ns, measure_at(measure, function_to_divide(measure, blame)));
    profile_number rest_ns = measure->uneven->saving_ns - ns;
    bool is_partial =
        rest_ns > ns / 2 && blame_is_certain(measure->diagnosis, rest_ns, slow_ranks_ns(blame));
    return is_partial ? ns : 0;
}

static void advise_on_the_rest(struct finding *finding, profile_number partial_ns) {
    text_add(&finding->advice, " That saves about ");
    units_add_time(&finding->advice, (double)partial_ns);
    text_add(&finding->advice, ". For the rest, give ");
    units_add_rank_words(&finding->advice, &finding->ranks, false);
    text_add(&finding->advice, " less of the other work too.");
}

void blame_work_for_excess(struct diagnosis *diagnosis, struct finding *finding) {
    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED_WORK, finding);
    uint32_t top = blame_region_row(diagnosis, finding->node);
    struct blame blame = blame_find(&measure, top);

    /* Totals show less of a function that is uneven the other way in another phase. */
    if (is_named_by_phase(finding) && blame.ns < 0.75L * finding->saving_ns)
        return;

    if (blame.function == PROFILE_NONE || blame.ns < finding->saving_ns / 4 ||
        finding->ranks.count >= diagnosis->summary->ranks ||
        !blame_is_certain(diagnosis, blame.ns, slow_ranks_ns(&blame))) {
        if (top != PROFILE_NONE && !code_is_mostly_generated(diagnosis->summary))
            evidence_add(finding, " The samples single out no function; more of them might.");
        blame_describe_waiting(diagnosis, finding);
        return;
    }

    /* The totals take that loop for work, and so show only a part of the function's excess. */
    profile_number most_ns = finding->saving_ns + blame_polling_loop_ns(diagnosis, finding);
    finding->saving_ns = fmaxl(finding->saving_ns, fminl(blame.ns, most_ns));

    profile_number partial_ns = partial_saving_ns(&measure, &blame);
    blame = narrow_to_lines(&measure, &blame);
    enum sharing sharing = sharing_of(&measure, &blame, top);
    if (sharing == SERIAL && !partial_ns)
        finding->kind = &serial_section_finding;
    blame_set_code(finding, diagnosis->profile, &blame);
    set_advice(finding, &measure, &blame, sharing);
    if (partial_ns && sharing != SEPARATE_TASK)
        advise_on_the_rest(finding, partial_ns);

    /* A region's own times are exact, and its title does not name the function. */
    if (finding->node == PROFILE_ROOT)
        text_truncate(&finding->evidence, 0);
    else
        evidence_add(finding, " ");
    describe_function(finding, &measure, &blame, sharing);

    const char *location = text_string(&finding->code.location);
    if (finding->node != PROFILE_ROOT && code_has_line(location))
        evidence_add(finding, " Its hottest line is {name}.", basename(location));

    blame_describe_callers(finding, diagnosis->profile, &blame);
    blame_describe_waiting(diagnosis, finding);
    blame_describe_missing_symbols(finding, &measure, &blame);
}
