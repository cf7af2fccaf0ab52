/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

#include "base/compiler.h"
#include "usage.h"

enum { EXIT_DONE, EXIT_BAD_DATA, EXIT_USAGE };

int command_report(int argc, char **argv);
int command_scaling(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_recover(int argc, char **argv);
int command_run(int argc, char **argv);
int command_check(int argc, char **argv);
int command_options(int argc, char **argv);
/* Serves the shells' completion scripts. */
int command_complete(int argc, char **argv);
/* Execs lib/ranktap/ranktap-NAME, with the same arguments. */
int command_helper(int argc, char **argv);

/* Like getopt_long: the next option's key, with its value in optarg; or -1 at the end. */
int command_next_option(const struct usage *usage, int argc, char **argv);
/* NULL if the command has no option of that key. */
const struct usage_option *command_option(const struct usage *usage, int key);
/* Prints the help, and returns EXIT_DONE. */
int command_help(const struct usage *usage);

/* Prints the message and where to find help, and returns EXIT_USAGE. */
int command_misused(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same for the ':' or '?' that command_next_option has just returned. */
int command_bad_option(char **argv, int result);
/* What main returns: `status`, unless standard output could not be written. */
int command_finish(int status);

/* Prints a remark that changes no result. */
void command_note(const char *message);
