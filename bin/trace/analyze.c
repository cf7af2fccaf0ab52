/* The program behind `ranktap analyze`. */
#include "../arguments.h"
#include "../commands.h"
#include "tools/analyze/causes.h"
#include "tools/analyze/load.h"
#include "tools/analyze/passes.h"

#include <getopt.h>

static const char usage[] =
    "Usage: ranktap analyze [OPTION]... TRACE\n"
    "Checks an OTF2 trace, and shows who waited for whom, the critical path and the efficiencies.\n"
    "TRACE is the folder that trace(output=...) or another tool wrote, or the .otf2 file in it.\n"
    "\n"
    "  --all            show every row and whole names\n"
    "  --format=FORMAT  text (the default) or json\n"
    "  -h, --help       print this help\n";

enum { AS_TEXT, AS_JSON, FORMATS };

/* False when memory runs out. */
static bool write_analysis(const struct trace *trace, const char *path, int format,
                           const struct render_options *options) {
    struct analysis analysis;
    struct profile *profile = causes_read_profile(path, trace);
    bool done = analysis_build(&analysis, trace, profile, true);
    if (done && format == AS_JSON)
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
    static const char *const formats[FORMATS] = {"text", "json"};
    static const struct option known[] = {{"all", no_argument, NULL, 'a'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct render_options options = arguments_for_terminal();
    int format = AS_TEXT;

    for (int letter; (letter = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (letter == 'h') {
            fputs(usage, stdout);
            return EXIT_DONE;
        }

        if (letter == 'a')
            options.all = true;
        else if (letter != 'f')
            return command_bad_option(argv, letter);
        else if ((format = arguments_choose("analyze", "format", optarg, formats, FORMATS)) < 0)
            return EXIT_USAGE;
    }

    if (argc - optind != 1)
        return command_misused("analyze", "name one trace");
    return analyze(argv[optind], format, &options);
}

int main(int argc, char **argv) { return command_finish(run(argc, argv)); }
