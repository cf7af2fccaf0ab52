/* Sampled stacks and call sites in reports. */
#include "modes/sampling/code.h"
#include "modes/sampling/report/blame_turns.h"
#include "modes/sampling/report/findings.h"
#include "modes/sampling/report/late_sender.h"
#include "modes/sampling/report/system_time.h"
#include "modes/sampling/report/tables.h"
#include "modes/sampling/report/uneven_phases.h"
#include "modes/sampling/report/user_functions.h"
#include "modes/sampling/report/work_before.h"
#include "table/units.h"
#include "tools/report/account.h"
#include "tools/report/documents/json_sections.h"
#include "tools/report/text/page.h"

static struct spread sampled_time(const struct summary *summary, const char *stored_name) {
    uint32_t metric = profile_find_metric(summary->profile, METRIC_SAMPLED);
    return summary_spread(summary, code_table(summary, stored_name), metric);
}

static void add_to_account(struct account *account, const struct summary *summary) {
    static const struct account_kind on_folders = {"folders", "on folders", false, true};
    static const struct account_kind in_cuda = {"cuda", "in CUDA calls", false, true};

    profile_number idle_ns = system_main_thread_ns(summary, SYSTEM_SLEEPING) +
                             system_main_thread_ns(summary, SYSTEM_BLOCKING);
    if (idle_ns > 0)
        account_split(account, &account_asleep, idle_ns);

    profile_number folders_ns = system_main_thread_ns(summary, SYSTEM_ON_FOLDERS);
    if (folders_ns > 0)
        account_split(account, &on_folders, folders_ns);

    profile_number cuda_ns = system_main_thread_ns(summary, SYSTEM_IN_CUDA);
    if (cuda_ns > 0)
        account_split(account, &in_cuda, cuda_ns);
}

static void add_opening(struct page *page, const struct summary *summary) {
    const struct profile_global *clock =
        profile_find_global(summary->profile, "ranktap.sample.clock");
    struct text line = {0};

    text_add(&line, "Sampled: ");
    units_add_time(&line, spread_or_zero(sampled_time(summary, TABLE_SAMPLED).avg));
    text_printf(&line, " of %s time a rank, summed over its threads.",
                clock && strcmp(clock->value, "cpu") != 0 ? "wall-clock" : "CPU");

    profile_number mpi_threads_ns = sampled_time(summary, TABLE_MPI_THREADS).avg;
    if (mpi_threads_ns > 0) {
        text_add(&line, " Not counted: ");
        units_add_time(&line, mpi_threads_ns);
        text_add(&line, " in MPI's own threads.");
    }

    text_add_char(&page->text, '\n');
    page_add_paragraph(page, &line);
}

static void add_note_of_missing_symbols(struct page *page, const struct summary *summary) {
    struct text note = {0};
    user_functions_describe_unnamed(&note, summary);

    size_t start = page->text.length;
    if (note.length) {
        page_add_paragraph(page, &note);
        page_mark_paragraph(page, start, PAGE_MAIN, NULL);
    }
    text_free(&note);
}

/* The user's functions and the call sites say most, so a short report has little else. */
static void add_text(struct page *page, const struct summary *summary) {
    page_add_sheet(page, &user_functions_table, summary);
    add_note_of_missing_symbols(page, summary);
    page_add_sheet(page, &callsites_table, summary);
    if (code_table(summary, TABLE_STACKS) == PROFILE_NONE)
        return;

    if (page->options->all)
        page_add_sheet(page, &work_before_table, summary);

    size_t start = page->text.length;
    add_opening(page, summary);
    page_mark_paragraph(page, start, PAGE_MINOR, NULL);

    struct report_table hot_functions = hot_functions_table;
    if (user_functions_hide_the_work(summary))
        hot_functions.priority = PAGE_MAIN;

    page_add_sheet(page, &hot_functions, summary);
    page_add_sheet(page, &hot_lines_table, summary);
    page_add_sheet(page, &top_down_table, summary);
    if (page->options->all)
        page_add_sheet(page, &mpi_threads_table, summary);
    page_add_sheet(page, &bottom_up_table, summary);
}

static void write_sampling(struct json_stream *json, const struct summary *summary,
                           const struct render_options *options) {
    if (code_table(summary, TABLE_STACKS) == PROFILE_NONE)
        return;

    json_stream_open_line(json, "sampling", '{');
    json_stream_times(json, "time", sampled_time(summary, TABLE_SAMPLED));
    json_write_sheet(json, &top_down_table, summary, options);
    json_write_sheet(json, &bottom_up_table, summary, options);

    /* The page draws those two as flame graphs, and has the others as sheets. */
    if (!options->for_page) {
        json_write_sheet(json, &user_functions_table, summary, options);
        json_write_sheet(json, &hot_functions_table, summary, options);
        json_write_sheet(json, &hot_lines_table, summary, options);
        json_write_sheet(json, &mpi_threads_table, summary, options);
    }

    json_stream_close(json, '}');
}

static void write_json(struct json_stream *json, const struct summary *summary,
                       const struct render_options *options) {
    json_write_sheet(json, &callsites_table, summary, options);
    json_write_sheet(json, &work_before_table, summary, options);
    write_sampling(json, summary, options);
}

static uint32_t find_stacks(const struct summary *summary, struct summary *view) {
    *view = code_sampled(summary);
    return view->tree_ns > 0 ? code_table(summary, TABLE_STACKS) : PROFILE_NONE;
}

static const struct compared_table compared_functions = {
    .stored_name = TABLE_SAMPLED,
    .time_metric = METRIC_SAMPLED,
    .self_metric = METRIC_SAMPLED_SELF,
    .json_key = "functions",
    .row_key = "function",
    .heading = "Sampled function (self time)",
    .cut_noun = "less changed function",
    .add_name = code_add_function,
};

static const struct report_table *const tables[] = {
    &user_functions_table, &hot_functions_table, &hot_lines_table,
    &callsites_table,      &work_before_table,   &top_down_table,
    &bottom_up_table,      &mpi_threads_table,   NULL};

/* In this order, since a rank that waits for a message then comes late to the next collective. */
static void find_late_ranks(struct diagnosis *diagnosis) {
    find_late_sender(diagnosis);
    find_uneven_phases(diagnosis);
}

const struct report_mode sampling_report = {
    .name = "sampling",
    .order = 10,
    .add_to_account = add_to_account,
    .tables = tables,
    .add_text = add_text,
    .write_json = write_json,
    .write_page_json = write_sampling,
    .find = {[STAGE_BEFORE_CALLS] = find_late_ranks,
             [STAGE_CODE] = find_code_of_moving_work,
             [STAGE_DETAILS] = find_code},
    .stored_tables =
        (const char *const[]){TABLE_STACKS, TABLE_MPI_THREADS, TABLE_SAMPLED, TABLE_CALLSITES,
                              TABLE_USER_STACKS, TABLE_WORK_BEFORE, NULL},
    .keyed_metrics =
        (const char *const[]){METRIC_SAMPLED, METRIC_SAMPLED_SELF, METRIC_SAMPLES,
                              METRIC_SAMPLE_WEIGHT, METRIC_SAMPLED_WORK, METRIC_SAMPLED_MPI,
                              METRIC_SAMPLED_FILES, METRIC_SAMPLED_PARALLEL, METRIC_SAMPLED_LATE,
                              METRIC_SAMPLED_EARLY, METRIC_SITE_SENT, METRIC_SITE_RECEIVED, NULL},
    .compared = &compared_functions,
    .stacks = find_stacks,
};
