#include "commands.h"

#include "arguments.h"
#include "comparison.h"
#include "tools/report/compare/compare.h"

#include <getopt.h>
#include <strings.h>

static const char usage[] =
    "Usage: ranktap scaling [OPTION]... FILE|FOLDER...\n"
    "Shows time, speed-up and efficiency against the number of ranks, and the regions that stop\n"
    "scaling first. Runs of one size count as repeats.\n"
    "\n"
    "  --weak           the problem grows with the ranks, so the ideal time stays the same\n"
    "  --by=KEY         group runs by this metadata, such as threads, and not by ranks\n"
    "  --all            show every row and whole names\n"
    "  --format=FORMAT  text (the default), json or html\n"
    "  -h, --help       print this help\n";

static bool write_scaling(const struct scaling *scaling, enum comparison_format format,
                          const struct render_options *options) {
    if (format == FORMAT_TEXT)
        return scaling_write_text(stdout, scaling, options);
    return format == FORMAT_JSON ? scaling_write_json(stdout, scaling)
                                 : scaling_write_html(stdout, scaling);
}

int command_scaling(int argc, char **argv) {
    static const struct option known[] = {
        {"weak", no_argument, NULL, 'w'}, {"by", required_argument, NULL, 'b'},
        {"all", no_argument, NULL, 'a'},  {"format", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'}, {0},
    };
    struct render_options options = arguments_for_terminal();
    enum comparison_format format = FORMAT_TEXT;
    struct comparison comparison = {0};
    struct scaling scaling = {.study = &comparison.study};

    for (int letter; (letter = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (letter == 'h') {
            fputs(usage, stdout);
            return EXIT_DONE;
        }

        if (letter == 'w')
            scaling.weak = true;
        else if (letter == 'b')
            scaling.key = comparison.key = strcasecmp(optarg, "ranks") == 0 ? NULL : optarg;
        else if (letter == 'a')
            options.all = true;
        else if (letter != 'f')
            return command_bad_option(argv, letter);
        else if (!comparison_read_format("scaling", optarg, &format))
            return EXIT_USAGE;
    }

    if (optind == argc)
        return command_misused("scaling", "name the profiles or their folder");

    comparison_read(&comparison, argv + optind, (size_t)(argc - optind));
    if (comparison.study.groups.count)
        comparison_check_memory(&comparison, scaling_build(&scaling) &&
                                                 write_scaling(&scaling, format, &options));

    scaling_free(&scaling);
    study_free(&comparison.study);
    return comparison.status;
}
