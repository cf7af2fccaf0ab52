#include "commands.h"

#include "spec/catalogue.h"
#include "spec/registry.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const char help[] =
    "Usage: ranktap options [--markdown]\n"
    "Lists the configs and options of this build, and of the plug-ins in RANKTAP_PLUGIN_PATH.\n"
    "  --markdown   as the manual's reference page\n";

static void print_section(bool markdown, const char *title, const char *about,
                          const struct ranktap_option *options) {
    static const char *const values[] = {[RANKTAP_BOOL] = "",
                                         [RANKTAP_COUNT] = "=N",
                                         [RANKTAP_SECONDS] = "=SECONDS",
                                         [RANKTAP_TEXT] = "=TEXT"};
    if (markdown)
        printf("\n## %s\n\n%s.\n%s", title, about,
               options ? "\n| Option | Default | Meaning |\n|---|---|---|\n" : "");
    else
        printf("\n%s\n  %s.\n", title, about);

    for (; options && options->name; options++) {
        const char *value = options->type <= RANKTAP_TEXT ? values[options->type] : "",
                   *meaning = options->help ? options->help : "";
        const char *preset = options->default_value;
        if (markdown)
            printf("| `%s%s` | %s | %s |\n", options->name, value, preset ? preset : "", meaning);
        else
            printf("    %s%-*s %s%s%s%s\n", options->name, 32 - (int)strnlen(options->name, 32),
                   value, meaning, preset ? " [" : "", preset ? preset : "", preset ? "]" : "");
    }
}

int command_options(int argc, char **argv) {
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'}, {"markdown", no_argument, NULL, 'm'}, {0}};
    bool markdown = false;
    char title[128];
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;
         markdown = true) {
        if (option == 'h')
            return fputs(help, stdout), EXIT_DONE;
        if (option != 'm')
            return command_bad_option(argv, option);
    }
    if (optind < argc)
        return command_misused(argv[0], "it takes no arguments");

    puts(markdown
             ? "# Options\n\nThis is the output of `ranktap options --markdown`. "
               "[config.md](config.md) has the grammar."
             : "Write CALI_CONFIG='CONFIG(OPTION,OPTION=VALUE,...)'. Defaults are in brackets.");
    for (const struct config *config = catalogue_configs; config->name; config++) {
        snprintf(title, sizeof title, "Config %s%s%s", config->name,
                 config->other_name ? ", or " : "", config->other_name ? config->other_name : "");
        print_section(markdown, title, config->help, config->options);
    }
    print_section(markdown, "Shared options",
                  "Every config takes these, and those of the modes below",
                  catalogue_shared_options);
    registry_load_all();
    for (const struct ranktap_mode *const *mode = registry_modes(NULL); *mode; mode++) {
        /* The page is the same whichever of those plug-ins were built. */
        if (markdown && !(*mode)->options)
            continue;
        snprintf(title, sizeof title, "Mode %s", (*mode)->name);
        print_section(markdown, title, (*mode)->help ? (*mode)->help : "", (*mode)->options);
    }
    for (const char *refusal; (refusal = registry_take_refusal());)
        message_print("%s", refusal);
    return EXIT_DONE;
}
