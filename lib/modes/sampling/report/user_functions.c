#include "modes/sampling/report/user_functions.h"

#include "modes/sampling/code.h"
#include "profile/user_code.h"
#include "table/function_name.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_FUNCTIONS = 8, CALLER_WIDTH = 30, CALLEE_WIDTH = 24 };

static const double LEAST_IN_TEXT = 0.005;

/* A function has a row of TABLE_USER_STACKS for each way in which it is reached. */
struct user_function {
    const char *name;
    uint32_t first_row;
    double ns;
};

struct user_times {
    struct summary sampled;
    uint32_t work_metric;
    ARRAY(struct user_function) functions; /* Longest first. */
    uint32_t *next_row;                    /* By row, the function's next one; 0 after the last. */
    double *rank_ns;                       /* Room for each rank's time; NULL if it is not known. */
    bool failed;
};

/* Times, added up by name. */
struct named_time {
    const char *name;
    double ns;
};

struct tally {
    ARRAY(struct named_time) all;
    struct map by_name; /* A profile's equal strings share one address. */
    struct named_time largest;
};

static void tally_add(struct user_times *times, struct tally *tally, const char *name, double ns) {
    uint32_t index = map_find(&tally->by_name, (uintptr_t)name);
    if (index >= tally->all.count) {
        index = tally->all.count;
        if (!ARRAY_ADD(tally->all) || !map_add(&tally->by_name, (uintptr_t)name, index)) {
            times->failed = true;
            return;
        }
    }

    struct named_time *total = &tally->all.items[index];
    *total = (struct named_time){name, total->ns + ns};
    if (total->ns > tally->largest.ns)
        tally->largest = *total;
}

/* Frees the tally, and returns the name with most time. */
static struct named_time tally_finish(struct tally *tally) {
    free(tally->all.items);
    map_free(&tally->by_name);
    return tally->largest;
}

static bool is_function(const struct profile *profile, uint32_t row) {
    return strcmp(profile->nodes.items[row].attribute, ATTRIBUTE_FUNCTION) == 0 &&
           !profile_is_others(profile, row);
}

static double work_ns(const struct user_times *times, uint32_t row) {
    return (double)spread_or_zero(summary_spread(&times->sampled, row, times->work_metric).avg);
}

/* Of a child of a function's row, the row whose time is not the function's own, or PROFILE_NONE.
 * That is another of the user's functions, or ranktap beneath a line. */
static uint32_t foreign_part(const struct profile *profile, uint32_t child) {
    return is_function(profile, child) ? child : profile_find_node(profile, child, ROW_RANKTAP);
}

static double own_ns(const struct user_times *times, uint32_t row) {
    const struct profile *profile = times->sampled.profile;
    const struct profile_node *nodes = profile->nodes.items;
    double ns = work_ns(times, row);

    for (uint32_t child = nodes[row].first_child; child != PROFILE_NONE;
         child = nodes[child].next_sibling) {
        uint32_t part = foreign_part(profile, child);
        if (part != PROFILE_NONE)
            ns -= work_ns(times, part);
    }

    return ns;
}

/* An inlined lambda has no name of its own, so it counts for its caller. */
static const char *owner_of(const struct profile *profile, uint32_t row) {
    const struct profile_node *nodes = profile->nodes.items;
    while (code_is_inlined_lambda(nodes[row].name) && is_function(profile, nodes[row].parent))
        row = nodes[row].parent;
    return nodes[row].name;
}

/* False when memory runs out. */
static bool add_to_function(struct user_times *times, struct map *by_name, uint32_t row) {
    const char *name = owner_of(times->sampled.profile, row);
    uint32_t index = map_find(by_name, (uintptr_t)name);
    if (index >= times->functions.count) {
        index = times->functions.count;
        if (!ARRAY_ADD(times->functions) || !map_add(by_name, (uintptr_t)name, index))
            return false;
    }

    struct user_function *function = &times->functions.items[index];
    times->next_row[row] = function->first_row;
    *function = (struct user_function){name, row, function->ns + own_ns(times, row)};
    return true;
}

static int compare_functions(const void *left_item, const void *right_item) {
    const struct user_function *left = left_item, *right = right_item;
    if (left->ns != right->ns)
        return COMPARE(right->ns, left->ns);
    return COMPARE(left->first_row, right->first_row);
}

static struct user_times measure(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    struct user_times times = {.sampled = code_sampled(summary),
                               .work_metric = profile_find_metric(profile, METRIC_SAMPLED_WORK),
                               .next_row = calloc(profile->nodes.count, sizeof *times.next_row)};
    times.failed = !times.next_row;

    struct map by_name = {0};
    uint32_t table = code_table(summary, TABLE_USER_STACKS);
    for (uint32_t row = table; row != PROFILE_NONE && !times.failed;
         row = profile_walk(profile, table, row)) {
        if (is_function(profile, row))
            times.failed = !add_to_function(&times, &by_name, row);
    }
    map_free(&by_name);

    if (times.functions.count)
        qsort(times.functions.items, times.functions.count, sizeof *times.functions.items,
              compare_functions);

    /* Less than a nanosecond is only what rounding left of a function that has no time itself. */
    while (times.functions.count && times.functions.items[times.functions.count - 1].ns < 1)
        times.functions.count--;
    return times;
}

static void add_rank_times(const struct user_times *times, uint32_t row, double sign) {
    const struct profile *profile = times->sampled.profile;
    const struct profile_cell *cell =
        row == PROFILE_NONE ? NULL : profile_find_cell(profile, row, times->work_metric);

    for (uint32_t i = 0; cell && i < profile_cell_entries(cell); i++) {
        struct rank_value entry = profile_cell_entry(cell, i);
        if (entry.rank < profile->size)
            times->rank_ns[entry.rank] += sign * (double)entry.value;
    }
}

/* Without each rank's values, only the average can be summed over rows. */
static struct spread time_of(const struct user_times *times, const struct user_function *function) {
    const struct profile *profile = times->sampled.profile;
    const struct profile_node *nodes = profile->nodes.items;
    if (!times->rank_ns)
        return (struct spread){NAN, function->ns, NAN, NAN, PROFILE_NONE, 1};

    memset(times->rank_ns, 0, profile->size * sizeof *times->rank_ns);
    for (uint32_t row = function->first_row; row; row = times->next_row[row]) {
        add_rank_times(times, row, 1);
        for (uint32_t child = nodes[row].first_child; child != PROFILE_NONE;
             child = nodes[child].next_sibling)
            add_rank_times(times, foreign_part(profile, child), -1);
    }

    struct spread time = spread_unknown();
    for (uint32_t rank = 0; rank < profile->size; rank++) {
        if (times->rank_ns[rank] > 0)
            spread_add(&time, rank, times->rank_ns[rank]);
    }

    return spread_over(time, times->sampled.ranks);
}

/* Where a function's own time goes. */
struct parts {
    const char *line;   /* The hottest, or NULL. */
    const char *callee; /* The library code that takes more than half, or NULL. */
};

struct part_tallies {
    /* A line's row includes the user's functions that it calls, so its own time is not stored. It
     * is at least what samples show in the line and its libraries, and at least what remains
     * without all the function's callees. */
    struct tally seen_in_lines, left_in_lines;
    struct tally callees;
};

static void tally_row(struct user_times *times, struct part_tallies *tallies, uint32_t row) {
    const struct profile_node *nodes = times->sampled.profile->nodes.items;
    double foreign_ns = work_ns(times, row) - own_ns(times, row);

    for (uint32_t line = nodes[row].first_child; line != PROFILE_NONE;
         line = nodes[line].next_sibling) {
        if (!stacks_is_line(&nodes[line]))
            continue;

        tally_add(times, &tallies->left_in_lines, nodes[line].name,
                  fmax(0, work_ns(times, line) - foreign_ns));
        for (uint32_t callee = nodes[line].first_child; callee != PROFILE_NONE;
             callee = nodes[callee].next_sibling) {
            if (strcmp(nodes[callee].name, ROW_RANKTAP) == 0)
                continue;

            tally_add(times, &tallies->seen_in_lines, nodes[line].name, work_ns(times, callee));
            tally_add(times, &tallies->callees, nodes[callee].name, work_ns(times, callee));
        }
    }
}

/* Adds the time of the function's own instructions, to the lines that are the user's. */
static void tally_self_times(struct user_times *times, struct part_tallies *tallies,
                             const char *function) {
    const struct profile *profile = times->sampled.profile;
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t row = profile_find_node(profile, code_table(&times->sampled, TABLE_SAMPLED), function);
    if (row == PROFILE_NONE)
        return;

    for (uint32_t line = nodes[row].first_child; line != PROFILE_NONE;
         line = nodes[line].next_sibling) {
        if (map_find(&tallies->left_in_lines.by_name, (uintptr_t)nodes[line].name) != MAP_NONE)
            tally_add(times, &tallies->seen_in_lines, nodes[line].name,
                      (double)spread_or_zero(code_time(&times->sampled, CODE_LINES, line).avg));
    }
}

static struct parts parts_of(struct user_times *times, const struct user_function *function) {
    struct part_tallies tallies = {0};
    for (uint32_t row = function->first_row; row; row = times->next_row[row])
        tally_row(times, &tallies, row);
    tally_self_times(times, &tallies, function->name);

    struct named_time seen = tally_finish(&tallies.seen_in_lines);
    struct named_time left = tally_finish(&tallies.left_in_lines);
    struct named_time callee = tally_finish(&tallies.callees);

    struct parts parts = {.line = seen.ns > left.ns ? seen.name : left.name};
    if (parts.line && !code_has_line(parts.line))
        parts.line = NULL;
    if (callee.ns > function->ns / 2)
        parts.callee = callee.name;
    return parts;
}

static const struct sheet_column columns[] = {
    {.heading = "Hot user function", .type = CELL_PHRASE, .left_out_of = SHEET_PAGE},
    {.key = "function", .heading = "Function", .type = CELL_NAME, .left_out_of = SHEET_TEXT},
    {.key = "location", .heading = "Hottest line", .type = CELL_NAME, .left_out_of = SHEET_TEXT},
    {.key = "mostly_in", .heading = "Mostly in", .type = CELL_NAME, .left_out_of = SHEET_TEXT},
    {.key = "share", .heading = "Share", .type = CELL_BAR},
    {.key = "time", .heading = "Time", .type = CELL_TIMES},
};

/* The file of a Python extension ends in a long tag, such as .cpython-311-x86_64-linux-gnu.so. */
static void add_short_callee(struct text *label, const char *callee) {
    const char *tag = strstr(callee, ".cpython-");
    struct text name = {0};
    text_add_bytes(&name, callee, tag ? (size_t)(tag - callee) : strlen(callee));
    function_name_add(label, text_string(&name), CALLEE_WIDTH);

    label->failed |= name.failed;
    text_free(&name);
}

/* Two names share the room of one, so that the table need not cut the second off. */
static void add_label(struct text *label, const char *function, struct parts parts, bool whole) {
    if (parts.callee && !whole)
        function_name_add(label, function, CALLER_WIDTH);
    else
        code_add_function(label, function, whole);

    /* Without debug information, the "line" is only the module. */
    if (parts.line && (!parts.callee || code_has_line(parts.line))) {
        text_add(label, " (");
        code_add_line(label, parts.line, whole);
        text_add(label, ")");
    }

    if (!parts.callee)
        return;

    text_add(label, ", mostly in ");
    if (whole)
        code_add_function(label, parts.callee, true);
    else
        add_short_callee(label, parts.callee);
}

static void add_names(struct sheet *sheet, const char *function, struct parts parts, bool whole) {
    struct text label = {0};
    add_label(&label, function, parts, whole);
    sheet_take_text(sheet, &label);

    /* The page has room for long names, but parameters only clutter it. */
    struct text name = {0};
    if (sheet_is_for_people(sheet))
        function_name_add(&name, function, SIZE_MAX);
    else
        text_add(&name, function);

    sheet_take_text(sheet, &name);
    sheet_add_text(sheet, parts.line);
    sheet_add_text(sheet, parts.callee);
}

static void add_rows(struct sheet *sheet, struct user_times *times,
                     const struct render_options *options) {
    double least = options->outline.min_share;
    if (sheet->is_short && !(least > 0))
        least = LEAST_IN_TEXT;

    for (uint32_t i = 0; i < times->functions.count; i++) {
        const struct user_function *function = &times->functions.items[i];
        double share = fmin(1, function->ns / (double)times->sampled.tree_ns);
        sheet->left_out += share < least;
        if (share < least || !sheet_add_row(sheet))
            continue;

        add_names(sheet, function->name, parts_of(times, function), options->all);
        sheet_add_bar(sheet, share, false);
        sheet_add_times(sheet, time_of(times, function));
    }
}

static bool has_samples(const struct summary *summary) {
    return code_table(summary, TABLE_STACKS) != PROFILE_NONE &&
           code_table(summary, TABLE_SAMPLED) != PROFILE_NONE;
}

static void free_times(struct user_times *times) {
    free(times->next_row);
    free(times->functions.items);
    free(times->rank_ns);
}

static void fill(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    const struct profile *profile = summary->profile;
    if (!has_samples(summary))
        return;

    struct user_times times = measure(summary);
    if (profile->has_rank_values && summary->rank == PROFILE_NONE &&
        profile->size <= PROFILE_RANK_VALUE_BUDGET)
        times.rank_ns = calloc(profile->size, sizeof *times.rank_ns);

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
    if (sheet->begun && !times.failed)
        add_rows(sheet, &times, request->options);

    sheet->failed |= times.failed;
    free_times(&times);
}

const struct report_table user_functions_table = {
    .name = "user_functions",
    .json_key = "user_functions",
    .fill = fill,
    .priority = PAGE_MAIN,
    .compared = {.name = "function", .value = "time"}};

struct user_work user_functions_find(struct diagnosis *diagnosis, const char *name) {
    struct user_work work = {0};
    if (!has_samples(diagnosis->summary))
        return work;

    struct user_times times = measure(diagnosis->summary);
    for (uint32_t i = 0; i < times.functions.count && !times.failed; i++) {
        const struct user_function *function = &times.functions.items[i];
        work.all_ns += function->ns;
        if (name ? strcmp(function->name, name) != 0 : i > 0)
            continue;

        work.function = function->name;
        work.line = parts_of(&times, function).line;
        work.ns = function->ns;
    }

    diagnosis->failed |= times.failed;
    free_times(&times);
    return work;
}

bool user_functions_hide_the_work(const struct summary *summary) {
    if (!has_samples(summary))
        return false;

    struct user_times times = measure(summary);
    const struct user_function *longest = times.functions.items;
    bool hides = times.functions.count && longest->ns > times.sampled.tree_ns / 2 &&
                 parts_of(&times, longest).callee;

    free_times(&times);
    return hides;
}

void user_functions_describe_unnamed(struct text *text, const struct summary *summary) {
    if (!has_samples(summary))
        return;

    if (code_is_mostly_generated(summary)) {
        text_add(text,
                 "Most of the work is in code that was compiled as the program ran, as Java's "
                 "and Julia's is. Samples cannot name it, and call it " ROW_UNKNOWN ". To see "
                 "its parts, call cali_begin_region and cali_end_region around them.");
        return;
    }

    struct user_times times = measure(summary);
    const char *longest = NULL;
    double unnamed_ns = 0, all_ns = 0;
    for (uint32_t i = 0; i < times.functions.count; i++) {
        const struct user_function *function = &times.functions.items[i];
        all_ns += function->ns;
        if (code_has_symbol(function->name))
            continue;

        unnamed_ns += function->ns;
        if (!longest)
            longest = function->name;
    }

    if (longest && unnamed_ns >= all_ns / 5) {
        char *module = strndup(longest, (size_t)(strstr(longest, "+0x") - longest));
        text_add_printable(text, module ? module : longest);
        text_add(
            text,
            " has no symbols, so its functions show as offsets. For their names, run again with a "
            "build that is not stripped, or with its debug symbols installed.");
        free(module);
    }

    text->failed |= times.failed;
    free_times(&times);
}
