/* What the GPUs did, in reports: by rank, by kernel, and by the place that launched the work. */
#include "modes/cuda/names.h"
#include "modes/cuda/report/findings.h"
#include "table/function_name.h"
#include "table/row_path.h"
#include "table/units.h"
#include "tools/report/documents/json_sections.h"
#include "tools/report/mode.h"

#include <stdlib.h>

enum { SHOWN_RANKS = 8, SHOWN_COSTS = 5, NUMBERS_WIDTH = 26 };

/* A rank's totals, which are metrics of the tree's root. */
static const struct {
    const char *metric;
    struct sheet_column column;
} totals[] = {
    {GPU_BUSY, {.key = "busy_time", .heading = "GPU busy", .type = CELL_TIME}},
    {GPU_LAUNCHES, {.key = "kernels", .heading = "Kernels"}},
    {GPU_BYTES_IN, {.key = "bytes_to_device", .heading = "To GPU", .type = CELL_BYTES}},
    {GPU_BYTES_OUT, {.key = "bytes_to_host", .heading = "From GPU", .type = CELL_BYTES}},
    {GPU_BYTES_OTHER, {.key = "bytes_other", .heading = "Other copies", .type = CELL_BYTES}},
};

static const struct profile_cell *root_cell(const struct profile *profile, const char *metric) {
    return profile_find_cell(profile, PROFILE_ROOT, profile_find_metric(profile, metric));
}

/* Of one rank, or of all for PROFILE_NONE. NaN if there is none. */
static profile_number total_of(const struct profile *profile, const char *metric, uint32_t rank) {
    return spread_of_metric(profile, PROFILE_ROOT, metric, rank).sum;
}

/* Whether that rank is in view and has values of its own; for PROFILE_NONE, whether any has. */
static bool used_gpu(const struct summary *summary, uint32_t rank) {
    return summary_has_rank(summary, rank) &&
           (rank == PROFILE_NONE || summary->profile->has_rank_values) &&
           spread_of_cell(root_cell(summary->profile, GPU_BUSY), rank).ranks;
}

static void add_totals(struct sheet *sheet, const struct profile *profile, uint32_t rank,
                       profile_number run_ns) {
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        profile_number value = total_of(profile, totals[i].metric, rank);

        /* People are spared the columns of copies that no rank made. */
        bool may_be_empty = totals[i].column.type == CELL_BYTES && sheet_is_for_people(sheet);
        sheet_add_number(sheet, may_be_empty ? value : spread_or_zero(value));
    }

    /* Work that nothing waited for may go on after the run's end. */
    profile_number busy_share = total_of(profile, GPU_BUSY, rank) / run_ns;
    sheet_add_number(sheet, busy_share > 1 ? 1 : busy_share);
}

static void add_rank(struct sheet *sheet, const struct summary *summary,
                     const struct profile_rank *rank) {
    /* Of many ranks, a short report shows the most and the least busy. */
    const struct profile_cell *busy = root_cell(summary->profile, GPU_BUSY);
    bool is_extreme = rank->rank == busy->max_rank || rank->rank == busy->min_rank;
    if (sheet->is_short && summary->ranks > SHOWN_RANKS && !is_extreme) {
        sheet->left_out++;
        return;
    }

    if (sheet_add_row(sheet)) {
        sheet_add_number(sheet, rank->rank);
        add_totals(sheet, summary->profile, rank->rank, rank->run_ns);
    }
}

static void fill_ranks(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    const struct profile *profile = summary->profile;
    if (!used_gpu(summary, summary->rank))
        return;

    sheet_add_column(sheet,
                     (struct sheet_column){.key = "rank", .heading = "Rank", .type = CELL_ID});
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        sheet_add_column(sheet, totals[i].column);
    sheet_add_column(sheet, (struct sheet_column){.heading = "Busy share", .type = CELL_SHARE});
    sheet_begin(sheet, (struct sheet_look){.title = "GPU work by rank",
                                           .hint = "Busy time counts work that overlaps once.",
                                           .row_noun = "GPU rank"});

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        if (used_gpu(summary, profile->ranks.items[i].rank))
            add_rank(sheet, summary, &profile->ranks.items[i]);
    }

    if (sheet->writer->format == SHEET_TEXT && summary->ranks > 1 && sheet_add_row(sheet)) {
        sheet_add_text(sheet, "all");
        add_totals(sheet, profile, PROFILE_NONE, summary->time.sum);
    }
}

/* Of a kernel's row, or of what a node of the tree launched itself. */
struct cost {
    uint32_t node;
    profile_number launches, time_ns;
};

typedef ARRAY(struct cost) cost_list;

static int compare_costs(const void *left_item, const void *right_item) {
    const struct cost *left = left_item, *right = right_item;
    if (left->time_ns != right->time_ns)
        return COMPARE(right->time_ns, left->time_ns);
    return COMPARE(left->node, right->node);
}

/* The nodes at and under `top` that did any work on a GPU; if `sorted`, the costliest first. */
static bool list_costs(cost_list *costs, const struct summary *summary, uint32_t top, bool sorted) {
    for (uint32_t node = top; node != PROFILE_NONE;
         node = profile_walk(summary->profile, top, node)) {
        struct cost cost = {node, summary_total(summary, node, GPU_LAUNCHES ".self"),
                            summary_total(summary, node, GPU_TIME ".self")};
        if (!(cost.launches > 0 || cost.time_ns > 0))
            continue;

        struct cost *listed = ARRAY_ADD(*costs);
        if (!listed)
            return false;
        *listed = cost;
    }

    if (sorted)
        ARRAY_SORT(*costs, compare_costs);
    return true;
}

static const struct sheet_column cost_columns[] = {
    {.key = "launches", .heading = "Kernels"},
    {.key = "time", .type = CELL_TIME},
    {.heading = "GPU time/rank", .type = CELL_TIME},
};

static void add_cost(struct sheet *sheet, const struct summary *summary, const struct cost *cost) {
    if (cost->launches > 0)
        sheet_add_number(sheet, cost->launches);
    else
        sheet_add_text(sheet, NULL);

    sheet_add_number(sheet, cost->time_ns);
    sheet_add_number(sheet, cost->time_ns / summary->ranks);
}

static bool has_gpu_time(const struct summary *summary) {
    return profile_find_metric(summary->profile, GPU_TIME) != PROFILE_NONE;
}

/* Kokkos, RAJA, Thrust and PyTorch run the user's lambda in a template of their own, whose name
 * may have thousands of characters. */
static void add_kernel_name(struct sheet *sheet, const char *kernel,
                            const struct render_options *options) {
    struct text name = {0};
    size_t width = render_width_less(options, NUMBERS_WIDTH);
    if (!sheet_is_for_people(sheet) || strlen(kernel) <= width)
        text_add(&name, kernel);
    else if (!function_name_add_held_lambda(&name, kernel))
        function_name_add(&name, kernel, width);

    sheet_take_text(sheet, &name);
}

static void fill_kernels(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    if (!has_gpu_time(summary) && !used_gpu(summary, summary->rank))
        return;

    sheet_add_column(sheet,
                     (struct sheet_column){.key = "name", .heading = "Kernel", .type = CELL_NAME});
    sheet_add_columns(sheet, cost_columns, COUNT_OF(cost_columns));
    sheet_begin(sheet, (struct sheet_look){
                           .title = "Kernels", .short_rows = SHOWN_COSTS, .row_noun = "kernel"});

    cost_list costs = {0};
    uint32_t table = profile_find_table(summary->profile, GPU_KERNEL);
    sheet->failed |= !list_costs(&costs, summary, table, sheet_is_for_people(sheet));

    for (uint32_t i = 0; i < costs.count; i++) {
        if (costs.items[i].node == table || !sheet_add_row(sheet))
            continue;
        add_kernel_name(sheet, summary->profile->nodes.items[costs.items[i].node].name,
                        request->options);
        add_cost(sheet, summary, &costs.items[i]);
    }

    free(costs.items);
}

static void add_launch_site(struct sheet *sheet, const struct table_request *request,
                            const struct cost *cost) {
    const struct profile *profile = request->summary->profile;
    if (!sheet_add_row(sheet))
        return;

    struct text label = {0};
    text_add(&label, cost->node == PROFILE_ROOT ? sheet->look.top_name : "");
    text_add_node_path(&label, profile, cost->node,
                       render_width_less(request->options, NUMBERS_WIDTH));

    sheet_take_text(sheet, &label);
    sheet_add_path(sheet, profile, PROFILE_ROOT, cost->node);
    add_cost(sheet, request->summary, cost);
}

static void fill_launch_sites(struct sheet *sheet, const struct table_request *request) {
    static const struct sheet_column columns[] = {
        {.heading = "GPU work launched from", .type = CELL_NAME, .left_out_of = SHEET_PAGE},
        {.key = "path", .heading = "Region", .type = CELL_PATH, .left_out_of = SHEET_TEXT},
    };
    if (!has_gpu_time(request->summary))
        return;

    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_add_columns(sheet, cost_columns, COUNT_OF(cost_columns));
    sheet_begin(sheet, (struct sheet_look){.title = "Where GPU work was launched",
                                           .short_rows = SHOWN_COSTS,
                                           .row_noun = "launch site",
                                           .top_name = "(no region)"});

    cost_list costs = {0};
    sheet->failed |= !list_costs(&costs, request->summary, PROFILE_ROOT, true);
    for (uint32_t i = 0; i < costs.count; i++)
        add_launch_site(sheet, request, &costs.items[i]);
    free(costs.items);
}

static const struct report_table gpu_ranks = {
    .name = "gpu", .json_key = "by_rank", .fill = fill_ranks, .priority = PAGE_MAIN};
static const struct report_table kernels = {
    .name = "kernels",
    .json_key = "by_kernel",
    .fill = fill_kernels,
    .priority = PAGE_MAIN,
    .compared = {.name = "name", .value = "time", .is_sum = true}};
/* In JSON, each region has these values among its metrics. */
static const struct report_table launch_sites = {.name = "launch_sites", .fill = fill_launch_sites};

static void write_json(struct json_stream *json, const struct summary *summary,
                       const struct render_options *options) {
    const struct profile *profile = summary->profile;
    if (!used_gpu(summary, summary->rank))
        return;

    json_stream_open_line(json, "gpu", '{');
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        profile_number value = spread_or_zero(total_of(profile, totals[i].metric, summary->rank));
        json_stream_number(json, totals[i].column.key,
                           totals[i].column.type == CELL_TIME ? value / UNITS_SECOND : value);
    }

    json_stream_number(json, "dropped_records", total_of(profile, GPU_DROPPED, summary->rank));
    json_write_sheet(json, &gpu_ranks, summary, options);
    json_write_sheet(json, &kernels, summary, options);
    json_stream_close(json, '}');
}

const struct report_mode cuda_report = {
    .name = "cuda",
    .order = 70,
    .tables = (const struct report_table *const[]){&gpu_ranks, &kernels, &launch_sites, NULL},
    .write_json = write_json,
    .find = {[STAGE_CODE] = find_cuda_calls},
    .library_attribute = GPU_RUNTIME_CALL,
    .stored_tables = (const char *const[]){GPU_KERNEL, NULL},
    .metric_prefixes = (const char *const[]){"gpu.", NULL},
};
