#include "commands.h"

#include "spec/catalogue.h"
#include "spec/registry.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

enum { NAME_WIDTH = 32, TITLE_BYTES = 128 };

static const char *value_name(enum ranktap_option_type type) {
    switch (type) {
    case RANKTAP_BOOL:
        return "";
    case RANKTAP_COUNT:
        return "=N";
    case RANKTAP_SECONDS:
        return "=SECONDS";
    case RANKTAP_PATH:
        return "=PATH";
    case RANKTAP_NAMES:
        return "=NAMES";
    default:
        return "=TEXT";
    }
}

static void print_option(bool markdown, const struct ranktap_option *option) {
    const char *meaning = option->help ? option->help : "";
    const char *preset = option->default_value ? option->default_value : "";
    if (markdown) {
        printf("| `%s%s` | %s | %s |\n", option->name, value_name(option->type), preset, meaning);
        return;
    }

    int room = NAME_WIDTH - (int)strnlen(option->name, NAME_WIDTH);
    printf("    %s%-*s %s", option->name, room, value_name(option->type), meaning);
    if (*preset)
        printf(" [%s]", preset);
    putchar('\n');
}

static void print_section(bool markdown, const char *title, const char *about,
                          const struct ranktap_option *options) {
    if (!about)
        about = "";
    printf(markdown ? "\n## %s\n\n%s.\n" : "\n%s\n  %s.\n", title, about);
    if (markdown && options)
        puts("\n| Option | Default | Meaning |\n|---|---|---|");

    for (; options && options->name; options++)
        print_option(markdown, options);
}

static void print_configs(bool markdown) {
    const struct config *config;
    char title[TITLE_BYTES];

    for (size_t i = 0; (config = catalogue_config(i)); i++) {
        if (config->other_name)
            snprintf(title, sizeof title, "Config %s, or %s", config->name, config->other_name);
        else
            snprintf(title, sizeof title, "Config %s", config->name);
        print_section(markdown, title, config->help, config->options);
    }
}

/* A mode without options is reached through its configs, and has no section. */
static void print_mode(bool markdown, const char *name, const char *about,
                       const struct ranktap_option *options) {
    char title[TITLE_BYTES];
    snprintf(title, sizeof title, "Mode %s", name);
    if (options)
        print_section(markdown, title, about, options);
}

static void print_modes(bool markdown) {
    for (const struct mode_options *const *mode = catalogue_modes; *mode; mode++)
        print_mode(markdown, (*mode)->name, (*mode)->help, (*mode)->options);

    registry_load_all();
    for (const struct ranktap_mode *const *mode = registry_modes(NULL); *mode; mode++)
        print_mode(markdown, (*mode)->name, (*mode)->help, (*mode)->options);

    for (const char *refusal; (refusal = registry_take_refusal());)
        message_print("%s", refusal);
}

int command_options(int argc, char **argv) {
    bool markdown = false;

    for (int option; (option = command_next_option(&usage_options, argc, argv)) != -1;
         markdown = true) {
        if (option == 'h')
            return command_help(&usage_options);
        if (option != 'm')
            return command_bad_option(argv, option);
    }
    if (optind < argc)
        return command_misused(argv[0], "it takes no arguments");

    puts(markdown
             ? "# Options\n\nThis is the output of `ranktap options --markdown`. "
               "[config.md](config.md) has the grammar."
             : "Write CALI_CONFIG='CONFIG(OPTION,OPTION=VALUE,...)'. Defaults are in brackets.");
    print_configs(markdown);
    print_section(markdown, "Shared options",
                  "Every config takes these, and those of the modes below",
                  catalogue_shared_options);
    print_modes(markdown);
    return EXIT_DONE;
}
