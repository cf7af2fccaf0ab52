#include "commands.h"

#include "spec/environment.h"
#include "spec/parse.h"
#include "spec/registry.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

/* Shows the string around a position, with a caret under it. */
static void point_at(const char *config, size_t position) {
    enum { CONTEXT_BYTES = 40 };
    struct text raw = {0}, shown = {0};
    const char *at = config;

    for (; *at && --position; at++) {
        while ((at[1] & 0xc0) == 0x80)
            at++;
    }

    const char *start = at - config > CONTEXT_BYTES ? at - CONTEXT_BYTES : config,
               *end = at + strnlen(at, CONTEXT_BYTES);
    while (start > config && (*start & 0xc0) == 0x80)
        start--;

    while ((*end & 0xc0) == 0x80)
        end++;

    text_printf(&raw, "%s%.*s", start > config ? "..." : "", (int)(at - start), start);
    text_add_printable(&shown, text_string(&raw));

    size_t column = text_width(text_string(&shown));
    message_print("  %s%.*s%s", text_string(&raw), (int)(end - at), at, *end ? "..." : "");
    message_print("  %*s^", (int)column, "");

    text_free(&raw);
    text_free(&shown);
}

static void print_channel(const struct spec_channel *channel) {
    struct text raw = {0}, line = {0};
    text_printf(&raw, "%s:%s", channel->config->name,
                channel->settings.count + channel->metadata.count ? "" : " its defaults");

    for (uint32_t i = 0; i < channel->settings.count; i++)
        text_printf(&raw, " %s=%s", channel->settings.items[i].option->name,
                    channel->settings.items[i].value);

    for (uint32_t i = 0; i < channel->metadata.count; i++) {
        const struct spec_metadata *entry = &channel->metadata.items[i];
        if (entry->file)
            text_printf(&raw, " metadata(file=%s)", entry->file);
        else
            text_printf(&raw, " metadata(%s=%s)", entry->name, entry->value);
    }

    text_add_printable(&line, text_string(&raw));
    puts(text_string(&line));
    text_free(&raw);
    text_free(&line);
}

static int check_config(const char *config) {
    struct spec spec = {.modes = registry_modes};
    spec_parse(&spec, config);

    for (const char *refusal; (refusal = registry_take_refusal());)
        message_print("%s", refusal);
    for (uint32_t i = 0; i < spec.problems.count; i++) {
        message_print("position %zu: %s", spec.problems.items[i].position,
                      spec.problems.items[i].text);
        point_at(config, spec.problems.items[i].position);
    }
    if (spec.problems.count == SPEC_PROBLEM_LIMIT)
        message_print("no more than %d faults are listed", SPEC_PROBLEM_LIMIT);

    for (uint32_t i = 0; i < spec.channels.count; i++)
        print_channel(&spec.channels.items[i]);

    int status = spec_has_faults(&spec) ? EXIT_USAGE : EXIT_DONE;
    spec_free(&spec);
    return status;
}

int command_check(int argc, char **argv) {
    int option = command_next_option(&usage_check, argc, argv);
    if (option == 'h')
        return command_help(&usage_check);
    if (option != -1)
        return command_bad_option(argv, option);

    if (optind + 1 == argc)
        return check_config(argv[optind]);

    struct text config = {0}, remark = {0};
    if (optind == argc)
        environment_add_config(&config, &remark);
    if (remark.length)
        message_print("%s", text_string(&remark));

    int status = config.length ? check_config(text_string(&config))
                               : command_misused(argv[0], "give one config string, in quotes");
    text_free(&config);
    text_free(&remark);
    return status;
}
