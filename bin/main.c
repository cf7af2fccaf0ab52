#include "commands.h"

#include "base/error.h"
#include "base/nearest.h"
#include "spec/catalogue.h"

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
    {"analyze", command_helper, "check a trace, and show who waited for whom"},
    {"export", command_helper, "convert a trace for Paraver, Perfetto or CTF readers"},
    {"replay", command_helper, "predict how a traced run would go on another network"},
    {"calibrate", command_helper, "measure this network, under mpiexec, for replay"},
    {"run", command_run, "profile a program that was not linked with ranktap"},
    {"check", command_check, "check a config string before a job depends on it"},
    {"options", command_options, "list the configs and their options"},
    {"recover", command_recover, "write the profile of a job that did not finish"},
};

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

    if (strcmp(argv[1], "help") == 0 && argc > 2) {
        static char help[] = "--help";
        argv[1] = argv[2];
        argv[2] = help;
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
    for (const struct mode_options *const *mode = catalogue_modes; *mode; mode++) {
        if ((*mode)->prepare_command)
            (*mode)->prepare_command();
    }

    return command_finish(dispatch(argc, argv));
}
