#include "commands.h"

#include "arguments.h"
#include "os/parallel.h"
#include "rank_files.h"
#include "summary/extras.h"
#include "tools/report/documents/render_csv.h"
#include "tools/report/render.h"

#include <getopt.h>
#include <stdlib.h>
#include <strings.h>

struct report {
    struct render_options options;
    const struct renderer *renderer;
    uint32_t rank;
    const char *journal_folder;
    bool has_table;
    struct named_csv named; /* Has a name if the table is not one that every run has. */

    int status;
    uint32_t count; /* Runs reported so far. */
    struct ensemble ensemble;
    /* The first run is kept until it is known whether it stays alone. */
    struct profile *first_profile;
    struct summary first_summary;
    struct render_run first;
};

static void note_error(void *context, const char *message) {
    struct report *report = context;
    message_print("%s", message);
    report->status = EXIT_BAD_DATA;
}

static void note_run_error(struct report *report, const char *name, const struct error *error) {
    message_print("%s: %s", name, error->text);
    report->status = EXIT_BAD_DATA;
}

static void check_memory(struct report *report, bool done) {
    if (!done)
        note_error(report, "out of memory; the report is incomplete");
}

static void add_to_ensemble(struct report *report, const struct render_run *run) {
    if (report->renderer->end)
        check_memory(report,
                     ensemble_add(&report->ensemble, run->name, run->running, run->summary,
                                  report->options.metrics.items, report->options.metrics.count));
}

static void release_first(struct report *report) {
    summary_free(&report->first_summary);
    profile_free(report->first_profile);
    report->first_profile = NULL;
}

static void visit_run(void *context, struct run *run) {
    struct report *report = context;
    struct summary summary;
    struct error error;
    if (!summary_build(&summary, run->profile, report->rank, &error)) {
        note_run_error(report, run->name, &error);
        return;
    }

    for (uint32_t i = 0; i < report->options.metrics.count; i++) {
        if (!extra_check(run->profile, report->options.metrics.items[i], &error))
            note_run_error(report, run->name, &error);
    }

    struct render_run shown = {run->name, run->assembled, run->running, &summary};
    if (report->named.name)
        check_memory(report, named_csv_add_run(&report->named, &shown, &report->options));
    else if (!report->renderer->lone_run_only)
        check_memory(report,
                     report->renderer->run(stdout, &shown, report->count, &report->options));

    if (report->count++ == 0) {
        report->first_profile = run->profile;
        report->first_summary = summary;
        report->first = (struct render_run){profile_string(run->profile, run->name), run->assembled,
                                            run->running, &report->first_summary};
        run->profile = NULL;
        return;
    }

    if (report->first_profile)
        add_to_ensemble(report, &report->first);
    release_first(report);
    add_to_ensemble(report, &shown);
    summary_free(&summary);
}

static void finish_named_table(struct report *report) {
    struct named_csv *named = &report->named;
    if (report->count && !named->found)
        report->status = command_misused("report", "no run has a table '%s'; the first has %s",
                                         named->name, text_string(&named->other_names));

    check_memory(report, named_csv_finish(named, stdout));
}

static void finish(struct report *report) {
    const struct renderer *renderer = report->renderer;
    if (report->first_profile && renderer->lone_run_only)
        check_memory(report, renderer->run(stdout, &report->first, 0, &report->options));
    release_first(report);

    if (report->named.name)
        finish_named_table(report);

    struct summary across = {0};
    bool several = report->ensemble.runs.count > 1;
    if (several) {
        several = summary_view(&across, report->ensemble.regions, PROFILE_NONE);
        check_memory(report, several);
    }

    if (several)
        check_memory(report, renderer->end(stdout, &report->ensemble, &across, &report->options));
    else if (renderer->end)
        check_memory(report, renderer->end(stdout, NULL, NULL, &report->options));

    summary_free(&across);
    ensemble_free(&report->ensemble);
}

static bool read_format(struct report *report, const char *word) {
    static const struct renderer *const renderers[] = {[FORMAT_TEXT] = &render_text,
                                                       [FORMAT_JSON] = &render_json,
                                                       [FORMAT_HTML] = &render_html,
                                                       [FORMAT_CSV] = &render_csv,
                                                       [FORMAT_FOLDED] = &render_folded};

    int choice = arguments_choose(&usage_report, 'f', word);
    if (choice >= 0)
        report->renderer = renderers[choice];
    return choice >= 0;
}

/* Which other tables there are is known only once the runs have been read. */
static void read_table(struct report *report, const char *word) {
    report->has_table = true;
    report->named.name = word;

    for (enum render_table table = 0; table < CSV_TABLES; table++) {
        if (strcasecmp(word, render_table_names[table]) == 0) {
            report->options.table = table;
            report->named.name = NULL;
        }
    }
}

static bool read_option(struct report *report, int letter, char **argv) {
    struct render_options *options = &report->options;
    int choice;
    switch (letter) {
    case 'a':
        options->all = true;
        return true;
    case 'd':
        return arguments_read_whole("report", "depth", optarg, 1, &options->outline.depth);
    case 'p':
        return arguments_read_share("report", "min-share", optarg, 1, &options->outline.min_share);
    case 's':
        choice = arguments_choose(&usage_report, 's', optarg);
        options->outline.sort = (enum outline_sort)choice;
        options->sorted = true;
        return choice >= 0;
    case 'r':
        return arguments_read_whole("report", "rank", optarg, 0, &report->rank);
    case 'm':
        options->metrics.items[options->metrics.count++] = optarg;
        return true;
    case 'f':
        return read_format(report, optarg);
    case 't':
        read_table(report, optarg);
        return true;
    case 'j':
        report->journal_folder = optarg;
        return true;
    default:
        command_bad_option(argv, letter);
        return false;
    }
}

static int run_report(struct report *report, int argc, char **argv) {
    for (int letter; (letter = command_next_option(&usage_report, argc, argv)) != -1;) {
        if (letter == 'h')
            return command_help(&usage_report);
        if (!read_option(report, letter, argv))
            return EXIT_USAGE;
    }

    if (optind == argc)
        return command_misused("report", "name a profile or a folder");
    if (report->has_table && report->renderer != &render_csv)
        return command_misused("report", "--table needs --format=csv");

    if (report->renderer->begin && !report->named.name)
        check_memory(report, report->renderer->begin(stdout, &report->options));

    rank_files_visit(argv + optind, (size_t)(argc - optind),
                     &(struct run_visitor){.run = visit_run,
                                           .error = note_error,
                                           .context = report,
                                           .journal_folder = report->journal_folder,
                                           .note = command_note,
                                           .lanes = parallel_lanes_available()});
    finish(report);
    return report->status;
}

int command_report(int argc, char **argv) {
    struct report report = {
        .options = arguments_for_terminal(), .renderer = &render_text, .rank = PROFILE_NONE};
    report.options.metrics.items = calloc((size_t)argc, sizeof(const char *));
    check_memory(&report, report.options.metrics.items);

    int status = report.status ? report.status : run_report(&report, argc, argv);
    free(report.options.metrics.items);
    return status;
}
