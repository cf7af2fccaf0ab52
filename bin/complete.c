/* `ranktap --complete WORD...` says what the last of the words may become. The first line of the
 * answer is "words", "files" or "programs", and the next is the start of that word, such as
 * "--format=", which stays as it is. Each further line is a candidate for the rest, a tab, and a
 * description. share/completion has the scripts that ask. */
#include "commands.h"

#include "base/text.h"
#include "spec/catalogue.h"
#include "spec/registry.h"

#include <stdio.h>
#include <string.h>

/* Returns the rest of the word. */
static const char *begin_answer(const char *kind, const char *word, size_t kept_length) {
    printf("%s\n%.*s\n", kind, (int)kept_length, word);
    return word + kept_length;
}

/* A candidate that takes a value ends in '='. */
static void offer(const char *typed, const char *dashes, const char *name, bool takes_value,
                  const char *help) {
    struct text candidate = {0};
    text_printf(&candidate, "%s%s%s", dashes, name, takes_value ? "=" : "");
    if (!help)
        help = "";

    if (has_prefix(text_string(&candidate), typed))
        printf("%s\t%.*s\n", text_string(&candidate), (int)strcspn(help, "\n"), help);
    text_free(&candidate);
}

/* An option_visitor that never stops. */
static const struct ranktap_option *offer_config_options(const struct ranktap_option *option,
                                                         const void *typed) {
    for (; option && option->name; option++)
        offer(typed, "", option->name, option->type != RANKTAP_BOOL, option->help);
    return NULL;
}

/* The config whose parenthesis is open at the end of the string, and whether there is one. */
static const struct config *open_config(const char *string, bool *is_inside) {
    const char *name = string;
    int depth = 0;
    for (const char *at = string; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at == ',' && depth == 0)
            name = at + 1;
    }

    *is_inside = depth > 0;
    size_t length = strcspn(name, "(");
    const struct config *config;
    for (size_t i = 0; (config = catalogue_config(i)); i++) {
        if (strlen(config->name) == length && has_prefix(name, config->name))
            return config;
    }
    return NULL;
}

static void complete_config(const char *word, size_t kept_length) {
    bool is_inside;
    const struct config *config = open_config(word + kept_length, &is_inside);

    size_t length = strlen(word);
    while (length > kept_length && !strchr("(,", word[length - 1]))
        length--;
    const char *typed = begin_answer("words", word, length);

    if (!is_inside) {
        for (size_t i = 0; (config = catalogue_config(i)); i++)
            offer(typed, "", config->name, false, config->help);
        return;
    }

    catalogue_visit_options(config, offer_config_options, typed);

    registry_load_all();
    for (const struct ranktap_mode *const *mode = registry_modes(NULL); *mode; mode++)
        offer_config_options((*mode)->options, typed);
}

static void complete_value(enum completion completion, struct choices choices, const char *word,
                           size_t kept_length) {
    if (completion == COMPLETE_CONFIG) {
        complete_config(word, kept_length);
        return;
    }

    static const char *const kinds[] = {
        [COMPLETE_NOTHING] = "words", [COMPLETE_FILE] = "files", [COMPLETE_PROGRAM] = "programs"};
    const char *typed = begin_answer(kinds[completion], word, kept_length);
    for (size_t i = 0; i < choices.count; i++)
        offer(typed, "", choices.names[i], false, NULL);
}

/* The option that `word` names, as "--output", "--output=x" or "-o"; else NULL. */
static const struct usage_option *named_option(const struct usage *usage, const char *word) {
    size_t length = strcspn(word, "=");
    for (const struct usage_option *option = usage->options; option->name; option++) {
        bool is_long = has_prefix(word, "--") && length == 2 + strlen(option->name) &&
                       has_prefix(word + 2, option->name);
        bool is_short = option->is_short && word[0] == '-' && word[1] == option->key && !word[2];
        if (is_long || is_short)
            return option;
    }
    return NULL;
}

static void complete_option_name(const struct usage *usage, const char *word) {
    begin_answer("words", word, 0);
    for (const struct usage_option *option = usage->options; option->name; option++)
        offer(word, "--", option->name, option->value, option->help);
    offer(word, "--", usage_help_option.name, false, usage_help_option.help);
}

/* `words` follow the command's name. */
static void complete_command(const struct usage *usage, int count, char **words) {
    const char *word = words[count - 1];
    enum completion arguments = usage->arguments;
    bool options_ended = false;

    for (int i = 0; i < count - 1; i++) {
        const struct usage_option *option = options_ended ? NULL : named_option(usage, words[i]);
        bool value_follows = option && option->value && !strchr(words[i], '=');
        if (value_follows && ++i == count - 1) {
            complete_value(option->completion, option->choices, word, 0);
            return;
        }

        if (strcmp(words[i], "--") == 0)
            options_ended = true;

        /* The rest belongs to the program. */
        if (arguments == COMPLETE_PROGRAM && !value_follows && words[i][0] != '-') {
            arguments = COMPLETE_FILE;
            options_ended = true;
        }
    }

    const struct usage_option *option = named_option(usage, word);
    if (options_ended || word[0] != '-')
        complete_value(arguments, (struct choices){0}, word, 0);
    else if (option && strchr(word, '='))
        complete_value(option->completion, option->choices, word, strcspn(word, "=") + 1);
    else
        complete_option_name(usage, word);
}

int command_complete(int argc, char **argv) {
    if (argc == 0)
        return command_misused("help", "--complete needs the words that were typed");

    bool names_command = argc == 1 || (argc == 2 && strcmp(argv[0], "help") == 0);
    if (names_command) {
        const char *typed = begin_answer("words", argv[argc - 1], 0);
        for (const struct usage *const *usage = usage_all; *usage; usage++)
            offer(typed, "", (*usage)->name, false, (*usage)->summary);

        if (*typed == '-') {
            offer(typed, "--", "help", false, "list the commands");
            offer(typed, "--", "version", false, "print the version");
        }
        return EXIT_DONE;
    }

    for (const struct usage *const *usage = usage_all; *usage; usage++) {
        if (strcmp(argv[0], (*usage)->name) == 0)
            complete_command(*usage, argc - 1, argv + 1);
    }
    return EXIT_DONE;
}
