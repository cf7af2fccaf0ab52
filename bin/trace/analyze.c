/* The program behind `ranktap analyze`. */
#include "../arguments.h"
#include "../commands.h"
#include "tools/analyze/causes.h"
#include "tools/analyze/load.h"
#include "tools/analyze/passes.h"

#include <getopt.h>

/* False when memory runs out. */
static bool write_analysis(const struct trace *trace, const char *path, int format,
                           const struct render_options *options) {
    struct analysis analysis;
    struct profile *profile = causes_read_profile(path, trace);
    bool done = analysis_build(&analysis, trace, profile, true);
    if (done && format == FORMAT_JSON)
        done = analysis_write_json(stdout, &analysis, path);
    else if (done)
        done = analysis_write_text(stdout, &analysis, path, options);

    analysis_free(&analysis);
    profile_free(profile);
    return done;
}

static int analyze(const char *path, int format, const struct render_options *options) {
    struct trace trace;
    struct error error;
    bool done = trace_load(&trace, path, (struct trace_options){.progress = true}, &error);
    if (done && !write_analysis(&trace, path, format, options))
        done = error_set(&error, "%s: out of memory", path);

    if (!done)
        message_print("%s", error.text);
    trace_free(&trace);
    return done ? EXIT_DONE : EXIT_BAD_DATA;
}

static int run(int argc, char **argv) {
    struct render_options options = arguments_for_terminal();
    int format = FORMAT_TEXT;

    for (int letter; (letter = command_next_option(&usage_analyze, argc, argv)) != -1;) {
        if (letter == 'h')
            return command_help(&usage_analyze);

        if (letter == 'a')
            options.all = true;
        else if (letter != 'f')
            return command_bad_option(argv, letter);
        else if ((format = arguments_choose(&usage_analyze, 'f', optarg)) < 0)
            return EXIT_USAGE;
    }

    if (argc - optind != 1)
        return command_misused("analyze", "name one trace");
    return analyze(argv[optind], format, &options);
}

int main(int argc, char **argv) { return command_finish(run(argc, argv)); }
