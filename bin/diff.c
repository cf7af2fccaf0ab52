#include "commands.h"

#include "arguments.h"
#include "comparison.h"
#include "tools/report/compare/compare.h"

#include <getopt.h>
#include <math.h>

static const char usage[] =
    "Usage: ranktap diff [OPTION]... OLD NEW\n"
    "Shows what changed in time, calls, bytes and metadata. OLD and NEW are each a profile, or a\n"
    "folder of repeats, from which the noise is taken.\n"
    "\n"
    "  --fail-above=PERCENT  exit 1 if the run slowed by more than this, and beyond the noise\n"
    "  --all                 show every row and whole names\n"
    "  --format=FORMAT       text (the default), json or html\n"
    "  -h, --help            print this help\n";

static bool write_diff(const struct diff *diff, enum comparison_format format,
                       const struct render_options *options) {
    if (format == FORMAT_TEXT)
        return diff_write_text(stdout, diff, options);
    return format == FORMAT_JSON ? diff_write_json(stdout, diff) : diff_write_html(stdout, diff);
}

static int compare(char *const *paths, double limit, enum comparison_format format,
                   const struct render_options *options) {
    struct comparison comparison = {0};
    struct diff diff = {.study = &comparison.study, .names = {paths[0], paths[1]}, .limit = limit};
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        comparison.label = side == DIFF_OLD ? "old" : "new";
        comparison_read(&comparison, &paths[side], 1);
    }

    if (comparison.study.groups.count == DIFF_SIDES)
        comparison_check_memory(&comparison,
                                diff_build(&diff) && write_diff(&diff, format, options));
    else
        comparison.status = EXIT_BAD_DATA;

    if (diff.failed) {
        fflush(stdout);
        message_print("the run slowed by %.1f%%, which is above the limit of %g%%",
                      100 * change_share(diff.time), 100 * limit);
        comparison.status = EXIT_BAD_DATA;
    }

    diff_free(&diff);
    study_free(&comparison.study);
    return comparison.status;
}

int command_diff(int argc, char **argv) {
    static const struct option known[] = {
        {"fail-above", required_argument, NULL, 'g'},
        {"all", no_argument, NULL, 'a'},
        {"format", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct render_options options = arguments_for_terminal();
    enum comparison_format format = FORMAT_TEXT;
    double limit = NAN;

    for (int letter; (letter = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        bool valid = true;
        if (letter == 'h') {
            fputs(usage, stdout);
            return EXIT_DONE;
        }

        if (letter == 'a')
            options.all = true;
        else if (letter == 'g')
            valid = arguments_read_share("diff", "fail-above", optarg, INFINITY, &limit);
        else if (letter == 'f')
            valid = comparison_read_format("diff", optarg, &format);
        else
            return command_bad_option(argv, letter);

        if (!valid)
            return EXIT_USAGE;
    }

    if (argc - optind != DIFF_SIDES)
        return command_misused("diff", "name two profiles, or two folders of repeats");
    return compare(argv + optind, limit, format, &options);
}
