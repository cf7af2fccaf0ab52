#include "commands.h"

#include "arguments.h"
#include "comparison.h"
#include "tools/report/compare/compare.h"

#include <getopt.h>
#include <strings.h>

static bool write_scaling(const struct scaling *scaling, enum output_format format,
                          const struct render_options *options) {
    if (format == FORMAT_TEXT)
        return scaling_write_text(stdout, scaling, options);
    return format == FORMAT_JSON ? scaling_write_json(stdout, scaling)
                                 : scaling_write_html(stdout, scaling);
}

int command_scaling(int argc, char **argv) {
    struct render_options options = arguments_for_terminal();
    enum output_format format = FORMAT_TEXT;
    struct comparison comparison = {0};
    struct scaling scaling = {.study = &comparison.study};

    for (int letter; (letter = command_next_option(&usage_scaling, argc, argv)) != -1;) {
        if (letter == 'h')
            return command_help(&usage_scaling);

        if (letter == 'w')
            scaling.weak = true;
        else if (letter == 'b')
            scaling.key = comparison.key = strcasecmp(optarg, "ranks") == 0 ? NULL : optarg;
        else if (letter == 'a')
            options.all = true;
        else if (letter != 'f')
            return command_bad_option(argv, letter);
        else if (!comparison_read_format(&usage_scaling, optarg, &format))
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
