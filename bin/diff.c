#include "commands.h"

#include "arguments.h"
#include "comparison.h"
#include "tools/report/compare/compare.h"

#include <getopt.h>
#include <math.h>

static bool write_diff(const struct diff *diff, enum output_format format,
                       const struct render_options *options) {
    if (format == FORMAT_TEXT)
        return diff_write_text(stdout, diff, options);
    return format == FORMAT_JSON ? diff_write_json(stdout, diff) : diff_write_html(stdout, diff);
}

static int compare(char *const *paths, double limit, enum output_format format,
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
    struct render_options options = arguments_for_terminal();
    enum output_format format = FORMAT_TEXT;
    double limit = NAN;

    for (int letter; (letter = command_next_option(&usage_diff, argc, argv)) != -1;) {
        bool valid = true;
        if (letter == 'h')
            return command_help(&usage_diff);

        if (letter == 'a')
            options.all = true;
        else if (letter == 'g')
            valid = arguments_read_share("diff", "fail-above", optarg, INFINITY, &limit);
        else if (letter == 'f')
            valid = comparison_read_format(&usage_diff, optarg, &format);
        else
            return command_bad_option(argv, letter);

        if (!valid)
            return EXIT_USAGE;
    }

    if (argc - optind != DIFF_SIDES)
        return command_misused("diff", "name two profiles, or two folders of repeats");
    return compare(argv + optind, limit, format, &options);
}
