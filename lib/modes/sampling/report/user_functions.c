#include "modes/sampling/report/user_functions.h"

#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"
#include "profile/user_code.h"
#include "table/function_name.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_FUNCTIONS = 8 };

static const double LEAST_IN_TEXT = 0.005;

/* What is known of one node of the profile. Rows of TABLE_SAMPLED are called functions here, and
 * rows of TABLE_STACKS frames. What is not there is 0, which is no table's row. */
struct node_facts {
    /* Of a function. */
    bool is_users;
    uint32_t hottest_line, first_frame;
    double ns; /* Of the frames that count for it. */

    /* Of a frame. */
    bool in_mpi;
    uint32_t caller;        /* The innermost of the user's functions on its stack. */
    uint32_t library_entry; /* The function that `caller` called on the way here. */
    uint32_t next_frame;    /* Of those that count for the same function. */
};

struct user_times {
    struct summary sampled;
    struct node_facts *facts;
    ARRAY(uint32_t) functions; /* Those with time, longest first. */
    double *rank_ns;           /* Room for each rank's time; NULL if that is not known. */
};

static double self_ns(const struct user_times *times, uint32_t node) {
    return (double)spread_or_zero(code_time(&times->sampled, CODE_FUNCTIONS, node).avg);
}

static void classify(struct user_times *times, uint32_t function) {
    const struct profile_node *nodes = times->sampled.profile->nodes.items;
    uint32_t hottest = 0;
    for (uint32_t line = nodes[function].first_child; line != PROFILE_NONE;
         line = nodes[line].next_sibling) {
        if (!hottest || self_ns(times, line) > self_ns(times, hottest))
            hottest = line;
    }

    times->facts[function].hottest_line = hottest;
    times->facts[function].is_users = code_has_symbol(nodes[function].name) &&
                                      code_is_users(nodes[function].attribute, nodes[function].name,
                                                    hottest ? nodes[hottest].name : "");
}

/* A frame with none of the user's code on its stack counts for its own function. */
static void place_frame(struct user_times *times, uint32_t functions, uint32_t frame) {
    const struct profile *profile = times->sampled.profile;
    const struct profile_node *node = &profile->nodes.items[frame];
    struct node_facts *facts = &times->facts[frame];
    const struct node_facts *above = &times->facts[node->parent];

    const char *name = stacks_is_line(node) ? profile->nodes.items[node->parent].name : node->name;
    uint32_t function = profile_find_node(profile, functions, name);
    facts->in_mpi = above->in_mpi || profile_is_mpi(profile, frame);
    facts->caller = above->caller;
    facts->library_entry = above->library_entry;
    if (!stacks_is_code(node) || function == PROFILE_NONE || facts->in_mpi ||
        strcmp(profile->nodes.items[function].attribute, MODULE_MPI) == 0)
        return;

    if (times->facts[function].is_users) {
        if (!facts->caller || !code_is_inlined_lambda(name))
            facts->caller = function;
        facts->library_entry = 0;
    } else if (facts->caller && !facts->library_entry) {
        facts->library_entry = function;
    }

    struct node_facts *owner = &times->facts[facts->caller ? facts->caller : function];
    owner->ns += self_ns(times, frame);
    facts->next_frame = owner->first_frame;
    owner->first_frame = frame;
}

static int compare_functions(const void *left_item, const void *right_item, void *context) {
    const struct node_facts *facts = context;
    uint32_t left = *(const uint32_t *)left_item, right = *(const uint32_t *)right_item;
    if (facts[left].ns != facts[right].ns)
        return COMPARE(facts[right].ns, facts[left].ns);
    return COMPARE(left, right);
}

/* False when memory runs out. */
static bool measure(struct user_times *times) {
    const struct profile *profile = times->sampled.profile;
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t functions = code_table(&times->sampled, TABLE_SAMPLED);
    uint32_t stacks = code_table(&times->sampled, TABLE_STACKS);

    for (uint32_t row = nodes[functions].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling)
        classify(times, row);

    for (uint32_t frame = stacks; (frame = profile_walk(profile, stacks, frame)) != PROFILE_NONE;)
        place_frame(times, functions, frame);

    for (uint32_t row = nodes[functions].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (!(times->facts[row].ns > 0))
            continue;

        uint32_t *listed = ARRAY_ADD(times->functions);
        if (!listed)
            return false;
        *listed = row;
    }

    if (times->functions.count)
        qsort_r(times->functions.items, times->functions.count, sizeof(uint32_t), compare_functions,
                times->facts);
    return true;
}

/* Without each rank's values, only the average can be summed over frames. */
static struct spread time_of(const struct user_times *times, uint32_t function) {
    const struct profile *profile = times->sampled.profile;
    if (!times->rank_ns)
        return (struct spread){NAN, times->facts[function].ns, NAN, NAN, PROFILE_NONE, 1};

    memset(times->rank_ns, 0, profile->size * sizeof *times->rank_ns);
    for (uint32_t frame = times->facts[function].first_frame; frame;
         frame = times->facts[frame].next_frame) {
        const struct profile_cell *cell =
            profile_find_cell(profile, frame, times->sampled.self_metric);
        for (uint32_t i = 0; cell && i < profile_cell_entries(cell); i++) {
            struct rank_value entry = profile_cell_entry(cell, i);
            if (entry.rank < profile->size)
                times->rank_ns[entry.rank] += (double)entry.value;
        }
    }

    struct spread time = spread_unknown();
    for (uint32_t rank = 0; rank < profile->size; rank++) {
        if (times->rank_ns[rank] > 0)
            spread_add(&time, rank, times->rank_ns[rank]);
    }

    return spread_over(time, times->sampled.ranks);
}

/* The library function that more than half of a function's time is spent in, or 0. A weighted vote
 * leaves the only candidate, and a second pass checks it. */
static uint32_t main_callee(const struct user_times *times, uint32_t function) {
    const struct node_facts *facts = times->facts;
    uint32_t candidate = 0;
    double lead_ns = 0, total_ns = 0;

    for (uint32_t frame = facts[function].first_frame; frame; frame = facts[frame].next_frame) {
        double ns = self_ns(times, frame);
        lead_ns += facts[frame].library_entry == candidate ? ns : -ns;
        if (lead_ns < 0) {
            candidate = facts[frame].library_entry;
            lead_ns = -lead_ns;
        }
    }

    for (uint32_t frame = facts[function].first_frame; frame; frame = facts[frame].next_frame)
        total_ns += facts[frame].library_entry == candidate ? self_ns(times, frame) : 0;
    return total_ns > facts[function].ns / 2 ? candidate : 0;
}

static const struct sheet_column columns[] = {
    {.heading = "Hot user function", .type = CELL_PHRASE, .left_out_of = SHEET_PAGE},
    {.key = "function", .heading = "Function", .type = CELL_NAME, .left_out_of = SHEET_TEXT},
    {.key = "location", .heading = "Hottest line", .type = CELL_NAME, .left_out_of = SHEET_TEXT},
    {.key = "mostly_in", .heading = "Mostly in", .type = CELL_NAME, .left_out_of = SHEET_TEXT},
    {.key = "share", .heading = "Share", .type = CELL_BAR},
    {.key = "time", .heading = "Time", .type = CELL_TIMES},
};

static void add_names(struct sheet *sheet, const char *function, const char *line,
                      const char *callee, bool whole) {
    struct text label = {0};
    code_add_function(&label, function, whole);

    if (callee) {
        text_add(&label, ", mostly in ");
        code_add_function(&label, callee, whole);
    } else if (line) {
        text_add(&label, " (");
        code_add_line(&label, line, whole);
        text_add(&label, ")");
    }

    sheet_take_text(sheet, &label);

    /* The page has room for long names, but parameters only clutter it. */
    struct text name = {0};
    if (sheet_is_for_people(sheet))
        function_name_add(&name, function, SIZE_MAX);
    else
        text_add(&name, function);

    sheet_take_text(sheet, &name);
    sheet_add_text(sheet, line);
    sheet_add_text(sheet, callee);
}

static void add_rows(struct sheet *sheet, const struct user_times *times,
                     const struct render_options *options) {
    const struct profile_node *nodes = times->sampled.profile->nodes.items;
    double least = options->outline.min_share;
    if (sheet->is_short && !(least > 0))
        least = LEAST_IN_TEXT;

    for (uint32_t i = 0; i < times->functions.count; i++) {
        uint32_t function = times->functions.items[i];
        double share = fmin(1, times->facts[function].ns / (double)times->sampled.tree_ns);
        sheet->left_out += share < least;
        if (share < least || !sheet_add_row(sheet))
            continue;

        uint32_t line = times->facts[function].hottest_line, callee = main_callee(times, function);
        add_names(sheet, nodes[function].name, line ? nodes[line].name : NULL,
                  callee ? nodes[callee].name : NULL, options->all);
        sheet_add_bar(sheet, share, false);
        sheet_add_times(sheet, time_of(times, function));
    }
}

static bool has_samples(const struct summary *summary) {
    return code_table(summary, TABLE_STACKS) != PROFILE_NONE &&
           code_table(summary, TABLE_SAMPLED) != PROFILE_NONE;
}

static void free_times(struct user_times *times) {
    free(times->facts);
    free(times->functions.items);
    free(times->rank_ns);
}

static void fill(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    const struct profile *profile = summary->profile;
    if (!has_samples(summary))
        return;

    struct user_times times = {.sampled = code_sampled(summary),
                               .facts = calloc(profile->nodes.count, sizeof *times.facts)};
    if (profile->has_rank_values && summary->rank == PROFILE_NONE &&
        profile->size <= PROFILE_RANK_VALUE_BUDGET)
        times.rank_ns = calloc(profile->size, sizeof *times.rank_ns);

    sheet->failed |= !times.facts || !measure(&times);
    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_begin(
        sheet,
        (struct sheet_look){
            .title = "Hot user functions",
            .hint = "Each function's own time outside MPI, with the libraries that it calls.",
            .short_rows = request->options->outline.min_share > 0 ? 0 : SHOWN_FUNCTIONS,
            .row_noun = "user function",
            .ranks = summary->ranks,
            .whole_ns = times.sampled.tree_ns});
    if (sheet->begun)
        add_rows(sheet, &times, request->options);

    free_times(&times);
}

const struct report_table user_functions_table = {
    .name = "user_functions", .json_key = "user_functions", .fill = fill, .priority = PAGE_MAIN};

static void name_main_function(const struct diagnosis *diagnosis, struct finding *finding,
                               const struct user_times *times) {
    const struct profile_node *nodes = times->sampled.profile->nodes.items;
    uint32_t function = times->functions.items[0], line = times->facts[function].hottest_line;

    double all_ns = 0;
    for (uint32_t i = 0; i < times->functions.count; i++)
        all_ns += times->facts[times->functions.items[i]].ns;

    double ns = times->facts[function].ns, share = ns / all_ns;
    if (!times->facts[function].is_users ||
        !blame_is_only_suspect(diagnosis, ns, all_ns, finding->saving_ns)) {
        evidence_add(
            finding,
            " Samples are not kept by time, so they cannot tell which function is uneven.");
        return;
    }

    finding_set_code(finding, nodes[function].name, line ? nodes[line].name : "");
    evidence_add(finding, " Of all the work, {share} is in ", share);
    code_add_function(&finding->evidence, nodes[function].name, false);
    evidence_add(finding, ".");
}

void find_code_of_moving_work(struct diagnosis *diagnosis) {
    for (uint32_t i = 0; i < diagnosis->findings->all.count; i++) {
        struct finding *finding = &diagnosis->findings->all.items[i];
        if (finding->kind != &moving_imbalance_finding || !has_samples(diagnosis->summary))
            continue;

        struct user_times times = {
            .sampled = code_sampled(diagnosis->summary),
            .facts = calloc(diagnosis->profile->nodes.count, sizeof *times.facts)};
        diagnosis->failed |= !times.facts || !measure(&times);
        if (times.functions.count)
            name_main_function(diagnosis, finding, &times);
        free_times(&times);
    }
}
