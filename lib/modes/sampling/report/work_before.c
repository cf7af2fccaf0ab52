#include "modes/sampling/report/work_before.h"

#include "modes/sampling/code.h"

#include <stdlib.h>

/* The row with the same path in another table, or PROFILE_NONE. A site's path is short. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static uint32_t find_same_site(const struct profile *profile, uint32_t site, const char *table) {
    const struct profile_node *node = &profile->nodes.items[site];
    if (node->depth <= 1)
        return profile_find_table(profile, table);

    uint32_t parent = find_same_site(profile, node->parent, table);
    return parent == PROFILE_NONE ? parent : profile_find_node(profile, parent, node->name);
}

uint32_t work_before_find(const struct profile *profile, uint32_t site) {
    return find_same_site(profile, site, TABLE_WORK_BEFORE);
}

uint32_t work_before_site(const struct profile *profile, uint32_t row) {
    return find_same_site(profile, row, TABLE_CALLSITES);
}

struct work {
    uint32_t row;
    struct spread time;
    struct spread site_time; /* Inside the call. */
};

/* The sites that took longest come first. */
static int compare_work(const void *left_item, const void *right_item) {
    const struct work *left = left_item, *right = right_item;
    profile_number left_ns = spread_or_zero(left->site_time.sum);
    profile_number right_ns = spread_or_zero(right->site_time.sum);
    if (left_ns != right_ns)
        return COMPARE(right_ns, left_ns);
    if (left->time.sum != right->time.sum)
        return COMPARE(right->time.sum, left->time.sum);
    return COMPARE(left->row, right->row);
}

static bool is_function_before_site(const struct profile_node *node) {
    enum { DEPTH_OF_SITES = 3, MOST_DEPTH = 64 };
    return node->depth > DEPTH_OF_SITES && node->depth < MOST_DEPTH &&
           strcmp(node->attribute, ATTRIBUTE_FUNCTION) == 0;
}

static struct work read_work(const struct summary *summary, uint32_t row) {
    const struct profile *profile = summary->profile;
    uint32_t site = work_before_site(profile, profile->nodes.items[row].parent);

    return (struct work){
        .row = row,
        .time = summary_spread(summary, row, profile_find_metric(profile, METRIC_SAMPLED)),
        .site_time = code_time(summary, CODE_SITES, site)};
}

static const struct sheet_column columns[] = {
    {.key = "site", .heading = "Waiting at", .type = CELL_NAME},
    {.key = "call", .type = CELL_TEXT},
    {.key = "site_time", .type = CELL_TIMES},
    {.heading = "Ran before it", .type = CELL_NAME},
    {.key = "function", .type = CELL_NAME},
    {.key = "time", .heading = "Time", .type = CELL_TIMES},
};

static void add_work(struct sheet *sheet, const struct table_request *request,
                     const struct work *work) {
    const struct profile *profile = request->summary->profile;
    const struct profile_node *function = &profile->nodes.items[work->row];
    const char *call = profile->nodes.items[code_site_call(profile, work->row)].name;
    struct text site = {0}, label = {0};

    text_add_printable(&site, call);
    text_add(&site, " in ");
    code_add_site(&site, profile, function->parent, !sheet_is_for_people(sheet));
    sheet_take_text(sheet, &site);
    sheet_add_text(sheet, call);
    sheet_add_times(sheet, work->site_time);

    code_add_function(&label, function->name, false);
    sheet_take_text(sheet, &label);
    sheet_add_text(sheet, function->name);
    sheet_add_times(sheet, work->time);
}

static void fill_work_before(struct sheet *sheet, const struct table_request *request) {
    const struct summary *summary = request->summary;
    const struct profile *profile = summary->profile;
    uint32_t table = code_table(summary, TABLE_WORK_BEFORE);
    if (table == PROFILE_NONE)
        return;

    ARRAY(struct work) all = {0};
    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (!is_function_before_site(&profile->nodes.items[row]))
            continue;

        struct work *work = ARRAY_ADD(all);
        sheet->failed |= !work;
        if (work)
            *work = read_work(summary, row);
    }
    ARRAY_SORT(all, compare_work);

    sheet_add_columns(sheet, columns, COUNT_OF(columns));
    sheet_begin(sheet, (struct sheet_look){
                           .title = "Work before each wait",
                           .hint = "What the ranks ran since their last call that could wait.",
                           .row_noun = "function",
                           .ranks = summary->ranks,
                           .whole_ns = summary->tree_ns});
    for (uint32_t i = 0; i < all.count && sheet_add_row(sheet); i++)
        add_work(sheet, request, &all.items[i]);

    free(all.items);
}

const struct report_table work_before_table = {
    .name = "work_before", .json_key = "work_before", .fill = fill_work_before};
