#include "commands.h"

#include "base/error.h"
#include "base/nearest.h"
#include "spec/catalogue.h"

#include <stdio.h>
#include <string.h>

/* The other commands are programs of their own. */
static const struct {
    const struct usage *usage;
    int (*run)(int argc, char **argv);
} built_in[] = {
    {&usage_report, command_report},   {&usage_scaling, command_scaling},
    {&usage_diff, command_diff},       {&usage_run, command_run},
    {&usage_check, command_check},     {&usage_options, command_options},
    {&usage_recover, command_recover},
};

static int run_command(const struct usage *usage, int argc, char **argv) {
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        if (built_in[i].usage == usage)
            return built_in[i].run(argc, argv);
    }
    return command_helper(argc, argv);
}

static void print_usage(FILE *out) {
    fputs("Usage: ranktap COMMAND [OPTION]... [ARGUMENT]...\n"
          "Profiles MPI programs, and reports where their time goes. To start:\n\n"
          "    mpiexec -n 4 ranktap run -- ./app\n"
          "    ranktap report run.cali\n\n"
          "Commands:\n",
          out);

    for (const struct usage *const *usage = usage_all; *usage; usage++)
        fprintf(out, "  %-9s %s\n", (*usage)->name, (*usage)->summary);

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

    if (strcmp(name, "--complete") == 0)
        return command_complete(argc - 2, argv + 2);

    struct nearest nearest = {.typed = name};
    for (const struct usage *const *usage = usage_all; *usage; usage++) {
        if (strcmp(name, (*usage)->name) == 0)
            return run_command(*usage, argc - 1, argv + 1);
        nearest_offer(&nearest, (*usage)->name);
    }

    if (strpbrk(name, "./")) {
        message_print("'%s' is no command; 'ranktap run' profiles a program, and 'ranktap report' "
                      "reads a profile",
                      name);
        return EXIT_USAGE;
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
