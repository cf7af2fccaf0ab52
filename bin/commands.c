#include "commands.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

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
    if (optopt && !has_prefix(word, "--"))
        return command_misused(argv[0], "unknown option '-%c'", optopt);
    return command_misused(argv[0], "unknown option '%s'", word);
}

int command_finish(int status) {
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;

    if (errno)
        message_print("cannot write the output: %s", strerror(errno));
    else
        message_print("cannot write the output");
    return EXIT_BAD_DATA;
}

void command_note(const char *message) { message_print("%s", message); }
