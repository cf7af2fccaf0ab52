/* The program behind `ranktap export`. */
#include "tools/analyze/export.h"
#include "../arguments.h"
#include "../commands.h"
#include "base/file.h"
#include "base/keep.h"
#include "base/words.h"
#include "tools/analyze/load.h"
#include "tools/analyze/window.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static exporter *const exporters[] = {[EXPORT_PARAVER] = export_paraver,
                                      [EXPORT_PERFETTO] = export_perfetto,
                                      [EXPORT_CTF] = export_ctf};

struct request {
    int format;
    const char *output, *window, *ranks;
};

static bool read_rank(const char **at, unsigned long *rank) {
    char *end;
    const char *first = words_skip_space(*at);
    *rank = strtoul(first, &end, 10);
    *at = words_skip_space(end);
    return isdigit((unsigned char)*first);
}

/* Without `wanted` it checks only the syntax. */
static bool read_ranks(const char *list, bool *wanted, uint32_t count, struct error *error) {
    for (const char *at = list;; at++) {
        unsigned long first, last;
        bool valid = read_rank(&at, &first);
        last = first;

        if (valid && *at == '-') {
            at++;
            valid = read_rank(&at, &last);
        }

        if (!valid || last < first || (*at && *at != ','))
            return error_set(error, "--ranks needs a list such as 0-3,8, not '%s'", list);

        if (wanted && last >= count)
            return error_set(error, "--ranks has %lu, but the trace's last rank is %u", last,
                             count - 1);

        if (wanted)
            memset(wanted + first, true, last - first + 1);
        if (!*at)
            return true;
    }
}

static bool select_part(struct selection *selection, bool *wanted, const struct trace *trace,
                        const struct request *request, struct error *error) {
    *selection = (struct selection){.to_ns = trace->length_ns, .ranks = wanted, .progress = true};
    memset(wanted, !request->ranks, trace->ranks.count);
    if (request->ranks && !read_ranks(request->ranks, wanted, trace->ranks.count, error))
        return false;

    if (request->window &&
        !window_read(trace, request->window, &selection->from_ns, &selection->to_ns, error))
        return error_set(error, "--window: %s", error->text);
    return true;
}

/* Sets the error if it returns EXIT_BAD_DATA. */
static int write_part(const struct trace *trace, const struct request *request,
                      struct error *error) {
    bool *wanted = malloc(trace->ranks.count);
    struct selection selection;
    int status = EXIT_BAD_DATA;

    if (!wanted)
        error_format(error, "out of memory");
    else if (!select_part(&selection, wanted, trace, request, error))
        status = command_misused("export", "%s", error->text);
    else if (exporters[request->format](trace, &selection, request->output, error))
        status = EXIT_DONE;

    free(wanted);
    return status;
}

static int convert(const char *path, const struct request *request) {
    struct trace trace;
    struct error error;
    int status = EXIT_BAD_DATA;
    if (trace_load(&trace, path, (struct trace_options){.details = true, .progress = true}, &error))
        status = write_part(&trace, request, &error);

    if (status == EXIT_BAD_DATA)
        message_print("%s", error.text);
    trace_free(&trace);
    return status;
}

static bool names_a_recording(const char *path) {
    struct text former = {0};
    keep_add_former_name(&former, path);
    bool names = path_has_suffix(path, ".otf2") || path_has_suffix(path, ".def") ||
                 path_has_suffix(path, ".evt") || path_has_suffix(text_string(&former), ".cali");
    text_free(&former);
    return names;
}

static int run(int argc, char **argv) {
    struct request request = {.format = -1};
    struct error error;

    for (int letter; (letter = command_next_option(&usage_export, argc, argv)) != -1;) {
        if (letter == 'h')
            return command_help(&usage_export);

        if (letter == 'o')
            request.output = optarg;
        else if (letter == 'w')
            request.window = optarg;
        else if (letter == 'r')
            request.ranks = optarg;
        else if (letter != 't')
            return command_bad_option(argv, letter);
        else if ((request.format = arguments_choose(&usage_export, 't', optarg)) < 0)
            return EXIT_USAGE;
    }

    if (request.format < 0)
        return command_misused("export", "choose --to=paraver, --to=perfetto or --to=ctf");
    if (argc - optind != 1)
        return command_misused("export", "name one trace");
    if (!request.output || !*request.output)
        return command_misused("export", "name the output with -o");

    if (strcmp(request.output, "-") == 0)
        return command_misused("export", "-o needs a name; perfetto can be piped with /dev/stdout");

    if (names_a_recording(request.output))
        return command_misused("export", "%s is named like a trace's or a profile's own file",
                               request.output);

    if (request.ranks && !read_ranks(request.ranks, NULL, 0, &error))
        return command_misused("export", "%s", error.text);
    return convert(argv[optind], &request);
}

int main(int argc, char **argv) { return command_finish(run(argc, argv)); }
