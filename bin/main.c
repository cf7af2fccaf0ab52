#include "commands.h"

#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} commands[] = {
    {"report", command_report, "summarise profiles, or a job that died or is still running"},
    {"scaling", command_scaling, "show how runs of several sizes scale, and what stops them"},
    {"diff", command_diff, "compare two runs or sets of repeats, and gate on a slowdown"},
    {"run", command_run, "profile a program that was not linked with ranktap"},
    {"check", command_check, "check a config string before a job depends on it"},
    {"options", command_options, "list the configs and their options"},
    {"recover", command_recover, "write the profile of a job that did not finish"},
};

int command_misused(const char *command, const char *format, ...) {
    struct text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    message_print("%s; see 'ranktap %s --help'", text_string(&reason), command);
    text_free(&reason);
    return EXIT_USAGE;
}

int command_bad_option(char **argv, int result) {
    const char *word = argv[optind - 1];
    if (result == ':')
        return command_misused(argv[0], "%s needs a value", word);
    if (optopt && strncmp(word, "--", 2) != 0)
        return command_misused(argv[0], "unknown option '-%c'", optopt);
    return command_misused(argv[0], "unknown option '%s'", word);
}

static void print_usage(FILE *out) {
    fputs("Usage: ranktap COMMAND [OPTION]... [ARGUMENT]...\n"
          "Profiles MPI programs, and reports where their time goes.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].help);
    fputs("\n'ranktap COMMAND --help' describes one; 'ranktap --version' prints the version.\n",
          out);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return EXIT_DONE;
    }
    if (strcmp(name, "--version") == 0) {
        puts("ranktap " RANKTAP_VERSION);
        return EXIT_DONE;
    }
    struct nearest nearest = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
        nearest_offer(&nearest, commands[i].name);
    }
    message_print("unknown command '%s'; the nearest is '%s', and 'ranktap --help' lists them",
                  name, nearest.best);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    int status = dispatch(argc, argv);
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    message_print("cannot write the output%s%s", errno ? ": " : "", errno ? strerror(errno) : "");
    return EXIT_BAD_DATA;
}
