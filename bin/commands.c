#include "commands.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { OPTION_LIMIT = 32 };

int command_next_option(const struct usage *usage, int argc, char **argv) {
    struct option known[OPTION_LIMIT] = {{"help", no_argument, NULL, 'h'}};
    /* '+' leaves the program's own options alone, and ':' keeps getopt from printing. */
    char letters[2 * OPTION_LIMIT];
    char *end = stpcpy(letters, usage->arguments == COMPLETE_PROGRAM ? "+:h" : ":h");

    for (size_t i = 0; usage->options[i].name && i + 2 < OPTION_LIMIT; i++) {
        const struct usage_option *option = &usage->options[i];
        known[i + 1] = (struct option){
            option->name, option->value ? required_argument : no_argument, NULL, option->key};

        if (option->is_short) {
            *end++ = option->key;
            end = stpcpy(end, option->value ? ":" : "");
        }
    }

    return getopt_long(argc, argv, letters, known, NULL);
}

const struct usage_option *command_option(const struct usage *usage, int key) {
    for (const struct usage_option *option = usage->options; option->name; option++) {
        if (option->key == key)
            return option;
    }
    return NULL;
}

enum { FORM_BYTES = 64 };

/* Writes "-o, --output=FILE", and returns its length. */
static int write_form(char form[FORM_BYTES], const struct usage_option *option) {
    int length = option->is_short ? snprintf(form, FORM_BYTES, "-%c, ", option->key) : 0;
    length += snprintf(form + length, (size_t)(FORM_BYTES - length), "--%s", option->name);
    if (option->value)
        length += snprintf(form + length, (size_t)(FORM_BYTES - length), "=%s", option->value);
    return length;
}

static void print_option(const struct usage_option *option, int width) {
    char form[FORM_BYTES];
    write_form(form, option);
    if (option->heading)
        printf("\n%s:\n", option->heading);

    printf("  %-*s  ", width, form);
    for (const char *at = option->help; *at; at++) {
        putchar(*at);
        if (*at == '\n')
            printf("  %*s  ", width, "");
    }
    putchar('\n');
}

int command_help(const struct usage *usage) {
    char form[FORM_BYTES];
    int width = write_form(form, &usage_help_option);
    for (const struct usage_option *option = usage->options; option->name; option++) {
        int length = write_form(form, option);
        width = MAX(width, length);
    }

    printf("Usage: %s\n%s\n\n", usage->synopsis, usage->description);
    const struct usage_option *option = usage->options;
    for (; option->name && !option->heading; option++)
        print_option(option, width);
    print_option(&usage_help_option, width);

    for (; option->name; option++)
        print_option(option, width);
    return EXIT_DONE;
}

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
