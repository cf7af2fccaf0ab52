/* The region tree and the MPI functions of the text report. */
#include "tools/report/text/page.h"

#include "summary/extras.h"
#include "summary/functions.h"
#include "table/glyphs.h"
#include "table/units.h"

#include <math.h>

enum { SHOWN_REGIONS = 18, SHOWN_FUNCTIONS = 5, DEEPEST_INDENT = 12 };

struct listing {
    struct table table;
    const struct render_options *options;
    const struct summary *summary;
    struct time_scale scale;
    bool tree, across_runs;
};

/* The overview gives the times of MPI_Init and MPI_Finalize. Inside a region they are shown again,
 * since they are part of its time. */
static bool is_in_overview(const struct profile *profile, uint32_t node) {
    const struct profile_node *at = &profile->nodes.items[node];
    return at->depth == 1 && at->first_child == PROFILE_NONE && profile_is_mpi(profile, node) &&
           profile_is_outside_run(at->name);
}

static bool shows_self(const struct listing *listing) {
    return listing->tree && (listing->options->all || listing->summary->ranks == 1 ||
                             listing->options->outline.sort == SORT_SELF);
}

static void add_extra_columns(struct listing *listing, const char *name) {
    struct extra extra = extra_find(listing->summary->profile, name);
    bool single = extra_is_single(listing->summary, extra);
    text_add(table_column(&listing->table, TABLE_RIGHT, name), single ? "" : " avg");
    text_add(table_column(&listing->table, TABLE_RIGHT, name), " max");
}

static void add_extra_cells(struct listing *listing, const char *name, uint32_t node) {
    const struct summary *summary = listing->summary;
    struct extra extra = extra_find(summary->profile, name);
    units_add_value(table_cell(&listing->table), extra_value(summary, node, extra));
    units_add_value(table_cell(&listing->table), extra_max(summary, node, extra));
}

static void add_columns(struct listing *listing, const char *first) {
    struct table *table = &listing->table;
    const char *unit = listing->scale.unit;
    table_column(table, TABLE_NAMES, first);
    table_column(table, TABLE_RIGHT, "Share");
    table_spare_column(table, TABLE_LEFT, "", 7);
    text_add(table_spare_column(table, TABLE_RIGHT, "Min ", 4), unit);
    text_add(table_column(table, TABLE_RIGHT, listing->summary->ranks > 1 ? "Avg " : "Time "),
             unit);
    text_add(table_column(table, TABLE_RIGHT, "Max "), unit);
    table_spare_column(table, TABLE_RIGHT, "Slowest", 1);
    text_add(table_column(table, TABLE_RIGHT, "Self "), unit);
    table_spare_column(table, TABLE_RIGHT, "Calls", 2);
    table_spare_column(table, TABLE_RIGHT, "Sent", 3);
    table_spare_column(table, TABLE_RIGHT, "Received", 6);
    table_spare_column(table, TABLE_RIGHT, listing->across_runs ? "Runs" : "Ranks", 5);

    for (uint32_t i = 0; i < listing->options->metrics.count; i++)
        add_extra_columns(listing, listing->options->metrics.items[i]);
}

static void add_name(struct text *text, const struct profile_node *node, uint32_t level) {
    table_add_spaces(text, 2 * (size_t)(level < DEEPEST_INDENT ? level : DEEPEST_INDENT));
    if (level > DEEPEST_INDENT)
        text_printf(text, "[%u] ", level + 1);
    text_add_printable(text, *node->name ? node->name : "(unnamed)");
}

static void add_times(struct listing *listing, uint32_t node) {
    const struct summary *summary = listing->summary;
    struct table *table = &listing->table;
    struct spread time = summary_spread(summary, node, summary->time_metric);
    bool several = summary->ranks > 1;

    units_add_percent(table_cell(table), summary_share(summary, node));
    glyphs_add_bar(table_cell(table), summary_share(summary, node));
    units_add_scaled(table_cell(table), listing->scale, several ? time.min : NAN);

    struct text *average = table_cell(table);
    text_add(average, summary_is_estimate(summary, node) ? "~" : "");
    units_add_scaled(average, listing->scale, time.avg);
    units_add_scaled(table_cell(table), listing->scale, several ? time.max : NAN);

    struct text *slowest = table_cell(table);
    if (several && time.max_rank != PROFILE_NONE)
        text_printf(slowest, listing->across_runs ? "run %u" : "rank %u",
                    time.max_rank + listing->across_runs);

    struct text *self = table_cell(table);
    profile_number self_ns =
        shows_self(listing) ? summary_spread(summary, node, summary->self_metric).avg : NAN;
    text_add(self, !isnan(self_ns) && summary_self_is_estimate(summary, node) ? "~" : "");
    units_add_scaled(self, listing->scale, self_ns);
}

static void add_bytes(struct listing *listing, uint32_t node) {
    const struct traffic *traffic = traffic_at(&listing->summary->traffic, node);
    profile_number sent = traffic_sent(traffic), received = traffic_received(traffic);
    bool has_room = !listing->tree || listing->options->all || listing->summary->ranks == 1;
    if (listing->across_runs) /* An ensemble keeps no totals of traffic. */
        sent = received = 0;

    units_add_bytes(table_cell(&listing->table), sent > 0 ? sent : NAN);
    units_add_bytes(table_cell(&listing->table), received > 0 && has_room ? received : NAN);
}

static void add_row(struct listing *listing, uint32_t node) {
    const struct summary *summary = listing->summary;
    const struct profile_node *at = &summary->profile->nodes.items[node];
    struct table *table = &listing->table;

    add_name(table_cell(table), at, listing->tree ? at->depth - 1 : 0);
    add_times(listing, node);
    units_add_value(table_cell(table), summary_spread(summary, node, summary->calls_metric).sum);
    add_bytes(listing, node);

    /* A function's ranks are not known in a table that was summed from statistics. */
    bool counted = summary->ranks > 1 && !summary->profile->entered_unknown &&
                   (listing->tree || summary->profile->native);
    units_add_value(table_cell(table),
                    counted ? (profile_number)summary_entered(summary, node) : NAN);

    for (uint32_t i = 0; i < listing->options->metrics.count; i++)
        add_extra_cells(listing, listing->options->metrics.items[i], node);
}

static struct listing begin_listing(const struct page *page, const struct summary *summary) {
    return (struct listing){.table = page_table(page),
                            .options = page->options,
                            .summary = summary,
                            .scale = units_time_scale(summary->tree_ns)};
}

/* Whether its share reads 0.0%, and no rank spends long in it. A row that holds MPI_Init has time
 * beyond its share, and a user who asks for other values may want any row. */
static bool is_negligible(const struct listing *listing, uint32_t node) {
    const struct summary *summary = listing->summary;
    enum outline_sort sort = listing->options->outline.sort;
    if (listing->options->metrics.count || (sort != SORT_VISIT && sort != SORT_TIME))
        return false;

    return summary_share(summary, node) < PAGE_LEAST_SHARE &&
           !(summary->outside_run_ns[node] > 0) &&
           !(summary_spread(summary, node, summary->time_metric).max > summary->tree_ns / 100);
}

static bool is_short(const struct render_options *options) {
    return !options->all && !options->outline.depth && !(options->outline.min_share > 0);
}

/* `weights` has room for the rows of a short report. */
static void add_tree_rows(struct listing *listing, const struct outline *outline,
                          struct page_part *part, double *weights) {
    const struct profile *profile = listing->summary->profile;
    uint32_t folded_depth = UINT32_MAX;

    for (uint32_t i = 0; i < outline->nodes.count; i++) {
        uint32_t node = outline->nodes.items[i], depth = profile->nodes.items[node].depth;
        if (!listing->options->all && is_in_overview(profile, node))
            continue;

        if (depth <= folded_depth)
            folded_depth =
                is_short(listing->options) && is_negligible(listing, node) ? depth : UINT32_MAX;
        if (depth >= folded_depth) {
            part->left_out++;
            continue;
        }

        add_row(listing, node);
        if (outline->weights.count)
            weights[part->rows] = outline->weights.items[i];
        part->rows++;
    }
}

void page_add_regions(struct page *page, const struct summary *summary, bool across_runs) {
    const struct render_options *options = page->options;

    /* Without regions or extra metrics, the tree would only repeat the table of functions. */
    if (!across_runs && !options->metrics.count && summary->functions != PROFILE_NONE &&
        !summary_has_regions(summary))
        return;

    struct outline_options cuts = options->outline;
    if (is_short(options))
        cuts.rows = SHOWN_REGIONS;

    struct outline outline;
    page->text.failed |= !outline_build(&outline, summary, PROFILE_ROOT, &cuts);

    struct listing listing = begin_listing(page, summary);
    listing.tree = true;
    listing.across_runs = across_runs;
    add_columns(&listing, across_runs ? "Region, across runs" : "Region");

    double weights[SHOWN_REGIONS] = {0};
    struct page_part part = {.priority = PAGE_MAIN,
                             .noun = "tree row",
                             .weights = outline.weights.count ? weights : NULL,
                             .left_out = outline.cut};
    add_tree_rows(&listing, &outline, &part, weights);

    size_t start = page->text.length;
    page_add_table(page, &listing.table);
    page_mark_part(page, start, part);
    outline_free(&outline);
}

void page_add_functions(struct page *page, const struct summary *summary) {
    struct outline_options cuts = render_function_order(page->options);
    struct outline outline;
    page->text.failed |= !outline_build(&outline, summary, summary->functions, &cuts);

    uint32_t limit = SHOWN_FUNCTIONS;
    if (page->options->all || cuts.min_share > 0)
        limit = UINT32_MAX;
    else if (!summary_has_regions(summary))
        limit = SHOWN_FUNCTIONS + SHOWN_REGIONS;

    struct listing listing = begin_listing(page, summary);
    add_columns(&listing, "MPI function");

    struct page_part part = {
        .priority = PAGE_USUAL, .noun = "MPI function", .left_out = outline.cut};
    for (uint32_t i = 0; i < outline.nodes.count; i++) {
        uint32_t node = outline.nodes.items[i];
        if (!page->options->all && profile_is_outside_run(summary->profile->nodes.items[node].name))
            continue;

        if (part.rows == limit || (is_short(page->options) && is_negligible(&listing, node))) {
            part.left_out++;
        } else {
            add_row(&listing, node);
            part.rows++;
        }
    }

    size_t start = page->text.length;
    page_add_table(page, &listing.table);
    page_mark_part(page, start, part);
    outline_free(&outline);
}
