#include "modes/sampling/report/tables.h"

#include "modes/sampling/code.h"
#include "profile/places.h"
#include "table/row_path.h"
#include "table/table.h"
#include "tools/report/text/page.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_FUNCTIONS = 8, SHOWN_LINES = 5, SHOWN_SITES = 8, SHOWN_FRAMES = 12 };
enum { SHOWN_CALLERS = 3, DEEPEST_INDENT = 16 };

/* Of the time, what a row needs to be in a short report, and to be wide enough for the page. */
static const double LEAST_IN_TEXT = 0.005, LEAST_ON_PAGE = 0.0005;

/* The user's cuts, or else for text those that keep the report short. */
static struct outline_options cuts_of(const struct sheet *sheet,
                                      const struct render_options *options, uint32_t rows) {
    struct outline_options cuts = options->outline;
    cuts.sort = SORT_TIME;

    if (sheet->is_short && !cuts.depth && !(cuts.min_share > 0)) {
        cuts.rows = rows;
        cuts.min_share = LEAST_IN_TEXT;
    } else if (options->for_page && !options->all) {
        cuts.min_share = fmax(cuts.min_share, LEAST_ON_PAGE);
    }

    return cuts;
}

static void begin(struct sheet *sheet, const struct summary *summary, struct sheet_look look) {
    look.ranks = summary->ranks;
    look.whole_ns = summary->tree_ns;
    sheet_begin(sheet, look);
}

static bool has_stacks(const struct summary *summary) {
    return code_table(summary, TABLE_STACKS) != PROFILE_NONE;
}

static const struct sheet_column site_columns[] = {
    {.heading = "Call site", .type = CELL_PHRASE, .left_out_of = SHEET_PAGE},
    {.key = "call", .heading = "Call", .type = CELL_TEXT, .left_out_of = SHEET_TEXT},
    {.key = "frames", .heading = "From", .type = CELL_NESTED, .left_out_of = SHEET_TEXT},
    {.key = "share", .heading = "Share", .type = CELL_BAR},
    {.key = "time", .heading = "Time", .type = CELL_TIMES},
    {.key = "calls", .heading = "Calls", .drop_order = 2},
    {.key = "bytes_sent", .heading = "Sent", .type = CELL_BYTES, .drop_order = 3},
    {.key = "bytes_received", .heading = "Received", .type = CELL_BYTES, .drop_order = 4},
};

/* A site's ancestors are the table, the MPI function, and then callers named "FUNCTION\tLINE". */
static void write_frames(struct json_stream *json, const struct profile *profile, uint32_t site) {
    uint32_t *path = node_ancestors(profile, site);
    json_stream_open(json, "frames", '[');

    for (uint32_t i = 2; path && i < profile->nodes.items[site].depth; i++) {
        const char *name = profile->nodes.items[path[i]].name, *line = place_location(name);
        struct text function = place_function(name);

        json_stream_open(json, NULL, '{');
        json_stream_string(json, "function", text_string(&function));
        if (*line)
            json_stream_string(json, "location", line);
        json_stream_close(json, '}');

        json->scratch.failed |= function.failed;
        text_free(&function);
    }

    json_stream_close(json, ']');
    json->scratch.failed |= !path;
    free(path);
}

static void add_site_names(struct sheet *sheet, const struct table_request *request, uint32_t row) {
    const struct profile *profile = request->summary->profile;
    const char *call = profile->nodes.items[code_site_call(profile, row)].name;
    struct text callers = {0}, label = {0};

    code_add_site(&callers, profile, row, request->options->all || !sheet_is_for_people(sheet));
    text_printf(&label, "%s in %s", call, text_string(&callers));
    sheet_take_text(sheet, &label);
    sheet_add_text(sheet, call);

    struct json_stream *json = sheet_add_nested(sheet, text_string(&callers));
    if (json)
        write_frames(json, profile, row);

    sheet->failed |= callers.failed;
    text_free(&callers);
}

static profile_number sum_of(const struct summary *summary, uint32_t row, const char *metric) {
    return summary_spread(summary, row, profile_find_metric(summary->profile, metric)).sum;
}

static void fill_sites(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    if (code_table(summary, TABLE_CALLSITES) == PROFILE_NONE)
        return;

    sheet_add_columns(sheet, site_columns, COUNT_OF(site_columns));
    begin(sheet, summary, (struct sheet_look){.title = "Call sites", .row_noun = "call site"});

    struct outline_options cuts = cuts_of(sheet, request->options, SHOWN_SITES);
    cuts.min_share = cuts.rows ? PAGE_LEAST_SHARE : request->options->outline.min_share;

    struct outline ranking;
    sheet->failed |= !code_rank(&ranking, summary, CODE_SITES, &cuts);
    for (uint32_t i = 0; i < ranking.nodes.count && sheet_add_row(sheet); i++) {
        uint32_t row = ranking.nodes.items[i];
        add_site_names(sheet, request, row);
        sheet_add_bar(sheet, code_share(summary, CODE_SITES, row), true);
        sheet_add_times(sheet, code_time(summary, CODE_SITES, row));
        sheet_add_number(sheet, sum_of(summary, row, METRIC_CALLS));
        sheet_add_number(sheet, sum_of(summary, row, METRIC_SITE_SENT));
        sheet_add_number(sheet, sum_of(summary, row, METRIC_SITE_RECEIVED));
    }

    sheet->left_out += ranking.cut;
    outline_free(&ranking);
}

static void add_hot_columns(struct sheet *sheet, enum code_kind kind) {
    static const struct sheet_column function_names[] = {
        {.heading = "Hot function", .type = CELL_NAME, .left_out_of = SHEET_PAGE},
        {.key = "function", .heading = "Function", .type = CELL_NAME, .left_out_of = SHEET_TEXT},
    };
    static const struct sheet_column line_names[] = {
        {.heading = "Hot line", .type = CELL_NAME},
        {.key = "function", .type = CELL_NAME},
        {.key = "location", .type = CELL_NAME},
    };
    static const struct sheet_column times[] = {
        {.key = "share", .heading = "Self", .type = CELL_BAR},
        {.key = "self_time", .heading = "Self time", .type = CELL_TIMES},
        {.key = "time", .type = CELL_TIMES},
        {.heading = "With callees", .type = CELL_SHARE, .drop_order = 3},
    };

    if (kind == CODE_LINES)
        sheet_add_columns(sheet, line_names, COUNT_OF(line_names));
    else
        sheet_add_columns(sheet, function_names, COUNT_OF(function_names));

    sheet_add_columns(sheet, times, COUNT_OF(times));
    sheet_add_column(sheet, (struct sheet_column){.key = "module",
                                                  .heading = kind == CODE_LINES ? NULL : "Module",
                                                  .type = CELL_TEXT,
                                                  .drop_order = 4});
}

static void add_hot_row(struct sheet *sheet, const struct summary *sampled, enum code_kind kind,
                        uint32_t row, bool whole_names) {
    const struct profile_node *nodes = sampled->profile->nodes.items;
    const struct profile_node *function = &nodes[kind == CODE_LINES ? nodes[row].parent : row];

    struct text label = {0};
    if (kind == CODE_LINES) {
        code_add_line(&label, nodes[row].name, whole_names);
        text_add(&label, " in ");
    }

    code_add_function(&label, function->name, whole_names);
    sheet_take_text(sheet, &label);
    sheet_add_text(sheet, function->name);
    if (kind == CODE_LINES)
        sheet_add_text(sheet, nodes[row].name);

    bool is_mpi = strcmp(function->attribute, MODULE_MPI) == 0;
    sheet_add_bar(sheet, code_share(sampled, kind, row), is_mpi);
    sheet_add_times(sheet, code_time(sampled, kind, row));
    sheet_add_times(sheet, summary_spread(sampled, row, sampled->time_metric));
    sheet_add_number(sheet, summary_share(sampled, row));
    sheet_add_text(sheet, function->attribute);
}

static void fill_hot(struct sheet *sheet, const struct table_request *request, enum code_kind kind,
                     struct sheet_look look) {
    if (!has_stacks(request->summary))
        return;

    struct summary sampled = code_sampled(request->summary);
    add_hot_columns(sheet, kind);
    begin(sheet, &sampled, look);

    uint32_t short_rows = kind == CODE_LINES ? SHOWN_LINES : SHOWN_FUNCTIONS;
    struct outline_options cuts = cuts_of(sheet, request->options, short_rows);
    struct outline ranking;
    sheet->failed |= !code_rank(&ranking, &sampled, kind, &cuts);
    for (uint32_t i = 0; i < ranking.nodes.count && sheet_add_row(sheet); i++)
        add_hot_row(sheet, &sampled, kind, ranking.nodes.items[i], request->options->all);

    sheet->left_out += ranking.cut;
    outline_free(&ranking);
}

static void fill_hot_functions(struct sheet *sheet, const struct table_request *request) {
    fill_hot(sheet, request, CODE_FUNCTIONS,
             (struct sheet_look){.title = "Hot functions",
                                 .hint = "Each function's own time.",
                                 .row_noun = "sampled function"});
}

static void fill_hot_lines(struct sheet *sheet, const struct table_request *request) {
    fill_hot(sheet, request, CODE_LINES,
             (struct sheet_look){.title = "Hot lines", .row_noun = "line"});
}

/* The stacks under `top`, or the tree of callers, which has only average times. */
struct stack_tree {
    const struct summary *summary;
    uint32_t top;
    const char *heading, *row_noun;
    struct outline_options cuts;
    bool is_callers;
};

static void add_frame_label(struct sheet *sheet, const struct profile *profile, uint32_t row,
                            uint32_t level, bool whole_names) {
    const struct profile_node *node = &profile->nodes.items[row];
    bool is_region = !stacks_is_code(node) && !profile_is_mpi(profile, row);
    struct text label = {0};

    table_add_spaces(&label, level < DEEPEST_INDENT ? level : DEEPEST_INDENT);
    if (level > DEEPEST_INDENT)
        text_printf(&label, "[%u] ", level + 1);

    if (stacks_is_line(node))
        code_add_line(&label, node->name, whole_names);
    else
        code_add_function(&label, node->name, whole_names || is_region);

    text_add(&label, is_region ? " (region)" : "");
    sheet_take_text(sheet, &label);
}

static void add_frame(struct sheet *sheet, const struct stack_tree *tree, uint32_t row,
                      bool whole_names) {
    const struct summary *summary = tree->summary;
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t depth = nodes[row].depth - nodes[tree->top].depth;

    add_frame_label(sheet, summary->profile, row, depth - 1, whole_names);
    sheet_add_number(sheet, depth);
    sheet_add_text(sheet, nodes[row].name);
    sheet_add_bar(sheet, summary_share(summary, row), profile_is_mpi(summary->profile, row));

    struct spread time = summary_spread(summary, row, summary->time_metric);
    if (tree->is_callers) {
        sheet_add_times(sheet, (struct spread){NAN, time.avg, NAN, NAN, PROFILE_NONE, time.ranks});
        return;
    }

    sheet_add_times(sheet, time);
    sheet_add_times(sheet, summary_spread(summary, row, summary->self_metric));
    sheet_add_text(sheet, nodes[row].attribute);
}

static void fill_tree(struct sheet *sheet, const struct stack_tree *tree, bool whole_names) {
    static const struct sheet_column columns[] = {
        {.key = "depth"},
        {.key = "name", .type = CELL_NAME},
        {.key = "share", .heading = "Share", .type = CELL_BAR},
        {.key = "time", .heading = "Time", .type = CELL_TIMES},
    };
    static const struct sheet_column columns_of_stacks[] = {
        {.key = "self_time", .type = CELL_TIMES},
        {.key = "kind", .type = CELL_TEXT},
    };

    sheet_add_column(sheet, (struct sheet_column){.heading = tree->heading, .type = CELL_NAME});
    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    if (!tree->is_callers)
        sheet_add_columns(sheet, columns_of_stacks, COUNT_OF(columns_of_stacks));
    begin(sheet, tree->summary, (struct sheet_look){.row_noun = tree->row_noun});

    struct outline outline;
    sheet->failed |= !outline_build(&outline, tree->summary, tree->top, &tree->cuts);
    for (uint32_t i = 0; i < outline.nodes.count && sheet_add_row(sheet); i++)
        add_frame(sheet, tree, outline.nodes.items[i], whole_names);

    sheet->left_out += outline.cut;
    outline_free(&outline);
}

static void fill_stacks(struct sheet *sheet, const struct table_request *request,
                        const char *stored_name, const char *heading) {
    if (!has_stacks(request->summary))
        return;

    struct summary sampled = code_sampled(request->summary);
    struct stack_tree tree = {.summary = &sampled,
                              .top = code_table(&sampled, stored_name),
                              .heading = heading,
                              .row_noun = "stack row",
                              .cuts = cuts_of(sheet, request->options, SHOWN_FRAMES)};
    fill_tree(sheet, &tree, request->options->all);
}

static void fill_top_down(struct sheet *sheet, const struct table_request *request) {
    fill_stacks(sheet, request, TABLE_STACKS, "Stacks, top-down");
}

static void fill_mpi_threads(struct sheet *sheet, const struct table_request *request) {
    fill_stacks(sheet, request, TABLE_MPI_THREADS, "MPI's own threads");
}

static void fill_bottom_up(struct sheet *sheet, const struct table_request *request) {
    if (!has_stacks(request->summary))
        return;

    struct callers callers;
    struct stack_tree tree = {.summary = &callers.summary,
                              .top = PROFILE_ROOT,
                              .heading = "Stacks, bottom-up",
                              .row_noun = "caller",
                              .cuts = cuts_of(sheet, request->options, SHOWN_FRAMES),
                              .is_callers = true};
    if (tree.cuts.rows)
        tree.cuts.depth = SHOWN_CALLERS;

    if (callers_build(&callers, request->summary))
        fill_tree(sheet, &tree, request->options->all);
    else
        sheet->failed = true;

    callers_free(&callers);
}

const struct report_table callsites_table = {
    .name = "callsites", .json_key = "callsites", .fill = fill_sites, .priority = PAGE_MAIN};
const struct report_table hot_functions_table = {
    .name = "samples", .json_key = "functions", .fill = fill_hot_functions, .priority = PAGE_LAST};
const struct report_table hot_lines_table = {
    .name = "sample_lines", .json_key = "lines", .fill = fill_hot_lines, .priority = PAGE_LAST};
const struct report_table top_down_table = {.name = "stacks",
                                            .json_key = "top_down",
                                            .fill = fill_top_down,
                                            .not_on_page = true,
                                            .priority = PAGE_LAST};
const struct report_table bottom_up_table = {.name = "callers",
                                             .json_key = "bottom_up",
                                             .fill = fill_bottom_up,
                                             .not_on_page = true,
                                             .priority = PAGE_LAST};
const struct report_table mpi_threads_table = {.name = "mpi_threads",
                                               .json_key = "mpi_threads",
                                               .fill = fill_mpi_threads,
                                               .not_on_page = true};
