/* The top of the text report: what ran, how it ended, and the figures of the whole run. */
#include "tools/report/text/page.h"

#include "profile/prices.h"
#include "spec/values.h"
#include "summary/functions.h"
#include "table/row_path.h"
#include "table/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SHOWN_GROUPS = 10, SHOWN_RANGES = 6, SHOWN_WARNINGS = 5, LEADING_WARNINGS = 2 };

static int compare_addresses(const void *left, const void *right) {
    return COMPARE(*(const uintptr_t *)left, *(const uintptr_t *)right);
}

/* A profile's equal strings share one address. */
static void add_hosts(struct text *text, const struct profile *profile) {
    uint32_t count = profile->ranks.count, distinct = 0;
    uintptr_t *hosts = count ? calloc(count, sizeof *hosts) : NULL;
    if (!hosts)
        return;

    for (uint32_t i = 0; i < count; i++)
        hosts[i] = (uintptr_t)profile->ranks.items[i].host;

    array_sort(hosts, count, sizeof *hosts, compare_addresses);
    for (uint32_t i = 0; i < count; i++)
        distinct += i == 0 || hosts[i] != hosts[i - 1];

    text_add(text, " on ");
    units_add_counted(text, distinct, "host");
    free(hosts);
}

static const char *find_global(const struct profile *profile, const char *name, const char *other) {
    const struct profile_global *global = profile_find_global(profile, name);
    if (!global)
        global = profile_find_global(profile, other);
    return global ? global->value : "";
}

static void add_date(struct text *text, const struct profile *profile) {
    time_t seconds = (time_t)(profile->started_ns / (uint64_t)UNITS_SECOND);
    if (!seconds)
        seconds = (time_t)strtoll(find_global(profile, "launchdate", "starttime.sec"), NULL, 10);

    struct tm local;
    char date[64];
    if (seconds > 0 && localtime_r(&seconds, &local) &&
        strftime(date, sizeof date, "%Y-%m-%d %H:%M %Z", &local))
        text_printf(text, ", started %s", date);
}

/* Details share a line while they fit. */
static void add_detail(struct page *page, struct text *line, const char *label, const char *value) {
    if (!*value)
        return;

    struct text detail = {0};
    text_printf(&detail, "%s: ", label);
    text_add_printable(&detail, value);

    if (text_width(text_string(line)) + text_width(text_string(&detail)) + 3 > page_width(page))
        page_add_paragraph(page, line);
    text_add(line, line->length ? "   " : "");
    table_add_shortened(line, text_string(&detail), page_width(page), "...");
    text_free(&detail);
}

void page_add_heading(struct page *page, const struct render_run *run) {
    const struct profile *profile = run->summary->profile;
    struct text line = {0};
    text_add_printable(&line, run->name);
    text_add(&line, ": ");

    if (profile->native && profile->complete && !run_is_complete(profile))
        text_add(&line, "RANKS MISSING, ");
    else if (profile->native && !profile->complete)
        text_add(&line, run->running ? "STILL RUNNING, " : "UNFINISHED, ");

    if (run->summary->rank != PROFILE_NONE)
        text_printf(&line, "rank %u of ", run->summary->rank);
    units_add_counted(&line, profile->size, "rank");
    add_hosts(&line, profile);
    add_date(&line, profile);
    text_add(&line, profile->native ? "" : ", from Caliper");

    text_add(&page->text, page->options->color ? "\033[1m" : "");
    page_add_paragraph(page, &line);
    text_add(&page->text, page->options->color ? "\033[0m" : "");

    add_detail(page, &line, "Command", find_global(profile, "command", "cmdline"));
    add_detail(page, &line, "Config", find_global(profile, "ranktap.config", "spot.options"));
    page_add_paragraph(page, &line);
}

static void add_duration(struct text *text, const struct position_group *group) {
    struct text shortest = {0}, longest = {0};
    units_add_time(&shortest, group->shortest_ns);
    units_add_time(&longest, group->longest_ns);

    text_add(text, text_string(&shortest));
    if (strcmp(text_string(&shortest), text_string(&longest)) != 0)
        text_printf(text, " to %s", text_string(&longest));

    text_free(&shortest);
    text_free(&longest);
}

static void add_group(struct page *page, struct table *table, const struct profile *profile,
                      const struct position_group *group) {
    struct text *ranks = table_cell(table);
    units_add_ranks(ranks, &group->ranks, page->options->all ? 0 : SHOWN_RANGES);
    text_add(ranks, group->workers ? " (threads)" : "");

    text_add_printable(table_cell(table), group->state);

    /* Outside all regions, the time would only be the thread's age. */
    struct text *duration = table_cell(table);
    if (group->node != PROFILE_ROOT)
        add_duration(duration, group);

    if (group->node == PROFILE_ROOT)
        text_add(table_cell(table), "(in no region or MPI call)");
    else
        text_add_node_path(table_cell(table), profile, group->node, SIZE_MAX);
}

static void add_groups(struct page *page, const struct profile *profile) {
    struct positions positions;
    page->text.failed |= !positions_group(&positions, profile);

    struct table table = page_table(page);
    table_column(&table, TABLE_LEFT, "Ranks");
    table_column(&table, TABLE_LEFT, "State");
    table_column(&table, TABLE_RIGHT, "For");
    table_column(&table, TABLE_NAMES, "Where");

    uint32_t shown = page_rows_to_show(page, positions.groups.count, SHOWN_GROUPS);
    for (uint32_t i = 0; i < shown; i++)
        add_group(page, &table, profile, &positions.groups.items[i]);

    size_t start = page->text.length;
    page_add_table(page, &table);
    page_mark_part(page, start,
                   (struct page_part){.priority = PAGE_FIRST,
                                      .noun = "position",
                                      .rows = shown,
                                      .left_out = positions.groups.count - shown});
    positions_free(&positions);
}

static void add_missing(struct page *page, const struct render_run *run) {
    struct rank_set missing = run_missing_ranks(run->summary->profile);
    struct text line = {0};
    if (missing.count) {
        text_printf(&line, "Missing: rank%s ", missing.count == 1 ? "" : "s");
        units_add_ranks(&line, &missing, page->options->all ? 0 : 2 * SHOWN_RANGES);
        text_add(&line, ".");
        if (!run->summary->profile->complete)
            text_add(&line,
                     " If other nodes still have journals, collect them and add --journals=DIR.");
    }

    page_add_paragraph(page, &line);
    rank_set_free(&missing);
}

void page_add_unfinished(struct page *page, const struct render_run *run) {
    const struct profile *profile = run->summary->profile;
    if (run_is_complete(profile) || !profile->native) /* Caliper's files get a warning. */
        return;

    struct text line = {0};
    if (!profile->ranks.count)
        text_add(&line, "The run left word that it started, but no rank's data was found.");
    else if (run->running)
        text_add(&line, "The job is still running. This is what it has recorded so far.");
    else if (profile->complete)
        text_add(&line, "The job finished, but not all of its ranks were profiled.");
    else if (!profile->positions.count)
        text_add(&line, "The record of this job is incomplete. This is what was found.");
    else
        text_add(&line, "The job did not finish, and is not running on this machine. This is what "
                        "it recorded.");

    page_add_paragraph(page, &line);
    add_missing(page, run);
    if (run->assembled && !run->running && profile->ranks.count)
        text_add(&line, "`ranktap recover` saves it as a profile.");

    page_add_paragraph(page, &line);
    add_groups(page, profile);
}

void page_describe_time(struct text *text, const struct summary *summary, struct spread time) {
    units_add_time(text, time.avg);
    if (summary->ranks < 2)
        return;

    text_add(text, " a rank");
    if (!(time.max - time.min > time.max / 200)) /* Too close to tell apart in three digits. */
        return;

    text_add(text, ", from ");
    units_add_time(text, time.min);
    text_add(text, " to ");
    units_add_time(text, time.max);

    if (time.max_rank != PROFILE_NONE)
        text_printf(text, " on rank %u", time.max_rank);
}

static void add_outside_run(struct text *text, const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    const char *separator = "; not counting ";
    if (summary->functions == PROFILE_NONE)
        return;

    for (uint32_t row = nodes[summary->functions].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        struct spread time = summary_spread(summary, row, summary->time_metric);
        if (!profile_is_outside_run(nodes[row].name) || !time.ranks)
            continue;
        text_printf(text, "%s%s ", separator, nodes[row].name);
        units_add_time(text, time.avg);
        separator = ", ";
    }
}

static void add_efficiency(struct figures *figures, const struct efficiency *shares) {
    struct text *text = page_figure(figures, "Efficiency");
    text_printf(text, "parallel %.1f%%", 100 * shares->parallel);
    if (shares->has_teams) {
        text_add(text, " of all threads' time");
        text = page_sub_figure(figures, "MPI");
        text_printf(text, "%.1f%%", 100 * shares->mpi);
    }

    text_printf(text, " = load balance %.1f%% x communication %.1f%%", 100 * shares->load_balance,
                100 * shares->communication);
    if (shares->hosts > 1)
        text_printf(page_sub_figure(figures, "load balance"),
                    "%.1f%% = between nodes %.1f%% x within nodes %.1f%%",
                    100 * shares->load_balance, 100 * shares->between_hosts,
                    100 * shares->within_hosts);

    if (shares->has_teams)
        text_printf(page_sub_figure(figures, "OpenMP"),
                    "%.1f%% = serialization %.1f%% x balance %.1f%% x scheduling %.1f%%",
                    100 * shares->teams, 100 * shares->serialization, 100 * shares->team_balance,
                    100 * shares->scheduling);
}

static void add_times(struct figures *figures, const struct summary *summary) {
    if (!isnan(summary->mpi_share)) {
        struct text *text = page_figure(figures, "In MPI");
        units_add_percent(text, summary->mpi_share);
        text_add(text, " of the run");
        add_outside_run(text, summary);
    } else if (summary->profile->native && summary->profile->size > 1) {
        text_add(page_figure(figures, "In MPI"), "not measured: add profile.mpi to the config");
    }

    if (summary->compute_time.ranks)
        page_describe_time(page_figure(figures, "Outside MPI"), summary, summary->compute_time);
    if (summary->compute_time.ranks > 2 && summary->compute_time.max > 0)
        page_draw_work(page_sub_figure(figures, "by rank"), summary);

    if (summary->efficiency.known && summary->rank == PROFILE_NONE)
        add_efficiency(figures, &summary->efficiency);
}

static void add_volume(struct text *text, uint64_t count, const char *noun, uint64_t sent,
                       uint64_t received) {
    units_add_counted(text, count, noun);
    text_add(text, ", ");
    units_add_bytes(text, sent);
    text_add(text, " sent, ");
    units_add_bytes(text, received);
    text_add(text, " received");
}

static void add_traffic(struct figures *figures, const struct summary *summary) {
    const struct traffic *traffic = traffic_at(&summary->traffic, PROFILE_ROOT);
    const uint64_t *values = traffic->values;
    if (summary->traffic.measured[TRAFFIC_P2P])
        add_volume(page_figure(figures, "Point-to-point"), values[P2P_MESSAGES_SENT], "message",
                   values[P2P_BYTES_SENT], values[P2P_BYTES_RECEIVED]);

    if (traffic_has(traffic, TRAFFIC_COLLECTIVE))
        add_volume(page_figure(figures, "Collective"), values[COLLECTIVE_CALLS], "call",
                   values[COLLECTIVE_BYTES_SENT], values[COLLECTIVE_BYTES_RECEIVED]);

    if (traffic_has(traffic, TRAFFIC_ONE_SIDED))
        add_volume(page_figure(figures, "One-sided"), values[ONE_SIDED_CALLS], "call",
                   values[ONE_SIDED_BYTES_SENT], values[ONE_SIDED_BYTES_RECEIVED]);

    if (traffic_has(traffic, TRAFFIC_FILE_IO)) {
        struct text *text = page_figure(figures, "MPI file I/O");
        units_add_bytes(text, values[FILE_BYTES_WRITTEN]);
        text_add(text, " written, ");
        units_add_bytes(text, values[FILE_BYTES_READ]);
        text_add(text, " read");
    }
}

static void add_largest_error(struct figures *figures, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    profile_number error_ns = 0;
    for (uint32_t node = 0; node < profile->nodes.count; node++)
        error_ns = fmaxl(error_ns, summary_error_ns(summary, node));

    struct text *text = page_figure(figures, "Estimates");
    text_add(text, "times marked ~ are within ");
    units_add_time(text, error_ns);
    text_add(text, ", 19 times in 20; counts are exact");
}

static profile_number cost_of_polls_ns(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    const struct profile_node *nodes = profile->nodes.items;
    profile_number price = 0;

    for (uint32_t row = summary->functions; row != PROFILE_NONE;
         row = profile_walk(profile, summary->functions, row)) {
        if (functions_role(nodes[row].name) == ROLE_POLLING)
            price += spread_or_zero(summary_total(summary, row, METRIC_CALLS)) *
                     price_of_call(!summary_is_estimate(summary, row), (struct call_work){0});
    }

    long pair_ns = strtol(profile_global_text(profile, GLOBAL_CLOCK_PAIR), NULL, 10);
    return price / PRICE_OF_PAIR * pair_ns / summary->ranks;
}

static void add_own_cost(struct figures *figures, const struct summary *summary) {
    struct spread cost = summary_own_cost(summary);
    if (!cost.ranks || !(summary->time.avg > 0))
        return;

    struct text *text = page_figure(figures, "ranktap's cost");
    units_add_percent(text, (double)(cost.avg / summary->time.avg));
    text_add(text, " of the run, ");
    units_add_time(text, cost.avg);
    text_add(text, summary->ranks > 1 ? " a rank" : "");

    const struct profile_global *asked = profile_find_global(summary->profile, "opts:overhead");
    uint32_t millionths = asked ? value_millionths(asked->value) : 0;
    if (millionths && cost.avg / summary->time.avg * 1e6 > millionths)
        text_printf(text, "; more than the %g%% asked for", millionths / 1e4);
    if (cost.avg > summary->time.avg / 100 && cost_of_polls_ns(summary) > cost.avg / 2)
        text_add(text, "; mostly in polls, so it does not delay a rank that only waits");
}

void page_add_mpi_figures(struct page *page, const struct summary *summary) {
    struct figures figures = {0};
    add_times(&figures, summary);
    add_traffic(&figures, summary);
    add_own_cost(&figures, summary);
    if (summary->error_metric != PROFILE_NONE)
        add_largest_error(&figures, summary);

    size_t start = page->text.length;
    uint32_t count = figures.all.count;
    page_add_figures(page, &figures);
    page_mark_part(
        page, start,
        (struct page_part){
            .priority = PAGE_USUAL, .noun = "MPI figure", .rows = 1, .things_per_row = count});
}

void page_add_warnings(struct page *page, const struct profile *profile) {
    uint32_t shown = page_rows_to_show(page, profile->warnings.count, SHOWN_WARNINGS);
    if (shown)
        text_add_char(&page->text, '\n');

    for (uint32_t i = 0; i < shown; i++) {
        struct text warning = {0}, line = {0};
        profile_describe_warning(&profile->warnings.items[i], &warning);
        text_add(&line, "Warning: ");
        text_add_printable(&line, text_string(&warning));
        text_free(&warning);

        size_t start = page->text.length;
        page_add_paragraph(page, &line);
        page_mark_paragraph(page, start, i < LEADING_WARNINGS ? PAGE_FIRST : PAGE_SECOND,
                            "warning");
    }

    page_mark_part(
        page, page->text.length,
        (struct page_part){.noun = "warning", .left_out = profile->warnings.count - shown});
}
