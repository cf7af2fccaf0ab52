#include "spec/spec.h"

#include "base/hash.h"
#include "base/nearest.h"
#include "base/words.h"
#include "spec/outputs.h"
#include "spec/repair.h"
#include "spec/syntax.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct parser {
    struct spec *spec;
    const char *text; /* As typed. */
    struct syntax_doubts doubts;
};

PRINTF_LIKE(4, 5)
static void complain(struct parser *parser, enum spec_fault fault, size_t offset,
                     const char *format, ...) {
    struct spec *spec = parser->spec;
    if (fault == SPEC_SYNTAX) { /* It alone explains why nothing is used. */
        spec->syntax_error = true;
        spec->problems.count = 0;
    }

    if (spec->problems.count == SPEC_PROBLEM_LIMIT)
        return;

    struct spec_problem problem = {fault, 1, NULL};
    for (size_t i = 0; i < offset && parser->text[i]; i++)
        problem.position += (parser->text[i] & 0xc0) != 0x80;

    for (uint32_t i = 0; i < spec->problems.count; i++) {
        const struct spec_problem *known = &spec->problems.items[i];
        if (known->position == problem.position && known->fault == fault)
            return; /* A top-level option is checked for each config. */
    }

    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    problem.text = arena_copy(&spec->strings, text_string(&text));

    struct spec_problem *slot = problem.text ? ARRAY_ADD(spec->problems) : NULL;
    if (slot)
        *slot = problem;
    text_free(&text);
}

static void complain_of_empty_value(struct parser *parser, const struct syntax_item *item) {
    complain(parser, SPEC_DOUBT, item->offset,
             "'%.200s=' has no value, and is left out; is a shell variable unset?", item->name);
}

static void complain_of_repeat(struct parser *parser, const struct syntax_item *item) {
    complain(parser, SPEC_DOUBT, item->offset, "'%s' is given more than once; the first holds",
             item->name);
}

static const struct ranktap_option *find_in_modes(const struct ranktap_mode *const *modes,
                                                  const char *name) {
    const struct ranktap_option *option = NULL;
    for (; !option && *modes; modes++)
        option = catalogue_find_option((*modes)->options, name);
    return option;
}

static const struct ranktap_option *find_option(spec_modes *modes, const struct config *config,
                                                const char *name) {
    const struct ranktap_option *option =
        config ? catalogue_find_option(config->options, name) : NULL;
    if (!option)
        option = catalogue_find_option(catalogue_shared_options, name);
    return option ? option : find_in_modes(modes(NULL), name);
}

static const struct config *config_with_option(const char *name) {
    for (const struct config *config = catalogue_configs; config->name; config++) {
        if (catalogue_find_option(config->options, name))
            return config;
    }
    return NULL;
}

/* The same, and loads plug-ins if nothing else has the name. */
static const struct ranktap_option *search_option(spec_modes *modes, const struct config *config,
                                                  const char *name) {
    const struct ranktap_option *option = find_option(modes, config, name);
    return option || config_with_option(name) ? option : find_in_modes(modes(name), name);
}

static void offer_options(struct nearest *nearest, const struct ranktap_option *options) {
    for (; options && options->name; options++)
        nearest_offer(nearest, options->name);
}

/* `config` is NULL at the top level. */
static void complain_of_name(struct parser *parser, const struct config *config,
                             const struct syntax_item *item) {
    if (parser->spec->problems.count == SPEC_PROBLEM_LIMIT)
        return; /* Spares the search for the nearest name. */

    struct nearest nearest = {.typed = item->name};
    const struct config *owner = config_with_option(item->name);
    if (catalogue_is_caliper_name(item->name)) {
        complain(parser, SPEC_NOT_SERVED, item->offset,
                 "Caliper's '%s' is not served by this build of ranktap, and is ignored",
                 item->name);
        return;
    }

    if (config && owner) {
        complain(parser, SPEC_MISTAKE, item->offset,
                 "'%s' is an option of %s, not of %s, and is ignored", item->name, owner->name,
                 config->name);
        return;
    }

    if (config && catalogue_find_config(item->name)) {
        complain(parser, SPEC_MISTAKE, item->offset,
                 "'%s' is a config, and is ignored inside %s(...); put it after the ')'",
                 item->name, config->name);
        return;
    }

    for (const struct config *other = catalogue_configs; other->name; other++) {
        if (!config)
            nearest_offer(&nearest, other->name);
        if (!config && other->other_name)
            nearest_offer(&nearest, other->other_name);
        if (!config || other == config)
            offer_options(&nearest, other->options);
    }

    offer_options(&nearest, catalogue_shared_options);
    for (const struct ranktap_mode *const *mode = parser->spec->modes(NULL); *mode; mode++)
        offer_options(&nearest, (*mode)->options);

    complain(parser, SPEC_MISTAKE, item->offset,
             "unknown %s '%.200s' is ignored; did you mean '%s'?",
             config ? "option" : "config or option", item->name, nearest.best);
}

/* No shell expands a ~ inside the string. */
static const char *expand_home(struct parser *parser, const char *path) {
    const char *home = getenv("HOME");
    if (!home || path[0] != '~' || (path[1] && path[1] != '/'))
        return path;

    struct text whole = {0};
    text_printf(&whole, "%s%s", home, path + 1);

    const char *expanded = arena_copy(&parser->spec->strings, text_string(&whole));
    text_free(&whole);
    return expanded ? expanded : path;
}

static void add_metadata(struct parser *parser, struct spec_channel *channel,
                         const struct syntax_item *item) {
    struct syntax_list list;
    struct error error;
    struct spec_metadata from_file = {0}, *slot;
    struct map seen = {0};
    if (!item->value)
        complain(parser, SPEC_MISTAKE, item->offset,
                 "'metadata' is ignored: write metadata(NAME=VALUE,...)");
    if (!syntax_split(&list, item->value ? item->value : "", item->value_offset, &parser->doubts,
                      &parser->spec->strings, &error)) {
        complain(parser, SPEC_MISTAKE, list.error_offset, "this metadata(...) is ignored: %s",
                 error.text);
        list.items.count = 0;
    }
    for (uint32_t i = 0; i < list.items.count; i++) {
        const struct syntax_item *entry = &list.items.items[i];
        uint64_t key = hash_string(0, entry->name);
        bool is_repeat = map_find(&seen, key) != MAP_NONE || !map_add(&seen, key, 0);
        if (is_repeat && strcasecmp(entry->name, "file") != 0)
            complain(parser, SPEC_DOUBT, entry->offset,
                     "metadata '%.200s' is given more than once; the last holds", entry->name);

        if (entry->empty)
            complain_of_empty_value(parser, entry);
        else if (!entry->value)
            complain(parser, SPEC_MISTAKE, entry->offset,
                     "metadata '%s' has no value, and is ignored", entry->name);
        else if (strcasecmp(entry->name, "file") == 0 && !from_file.file)
            from_file.file = expand_home(parser, entry->value);
        else if (strcasecmp(entry->name, "keys") == 0)
            from_file.keys = entry->value;
        else if (strcasecmp(entry->name, "file") == 0)
            complain(parser, SPEC_MISTAKE, entry->offset,
                     "a second file is ignored; give it a metadata(...) of its own");
        else if ((slot = ARRAY_ADD(channel->metadata)))
            *slot = (struct spec_metadata){.name = entry->name, .value = entry->value};
    }
    if (from_file.file && (slot = ARRAY_ADD(channel->metadata)))
        *slot = from_file;
    else if (from_file.keys)
        complain(parser, SPEC_MISTAKE, item->offset,
                 "metadata(keys=...) has no file=, and is ignored");
    map_free(&seen);
    free(list.items.items);
}

/* key(text) keeps its quotes for the filters; any other value is one word, if it reads as one. */
static const char *value_of(struct parser *parser, const struct ranktap_option *option,
                            const struct syntax_item *item) {
    struct text word = {0};
    const char *end = item->nested && !catalogue_is_filter(option->name)
                          ? words_read(words_skip_space(item->value), &word)
                          : NULL;
    const char *value = end && !*words_skip_space(end)
                            ? arena_copy(&parser->spec->strings, text_string(&word))
                            : item->value;

    text_free(&word);
    return value ? value : "true";
}

/* The first value that a channel is given wins. */
static void apply(struct parser *parser, struct spec_channel *channel,
                  const struct ranktap_option *option, const struct syntax_item *item) {
    struct spec_setting setting = {option, value_of(parser, option, item)}, *slot;
    struct error error;
    if (catalogue_is_path(option->name))
        setting.value = expand_home(parser, setting.value);

    if (strcmp(option->name, "metadata") == 0)
        add_metadata(parser, channel, item);
    else if (catalogue_is_path(option->name) && !*setting.value)
        complain_of_empty_value(parser, item);
    else if (!catalogue_check_value(option, &setting.value, &error))
        complain(parser, SPEC_MISTAKE, item->value ? item->value_offset : item->offset,
                 "'%s' is ignored: %s", option->name, error.text);
    else if (!spec_is_set(channel, option->name) && (slot = ARRAY_ADD(channel->settings)))
        *slot = setting;
}

static void apply_inner(struct parser *parser, struct spec_channel *channel,
                        const struct syntax_item *item) {
    const struct ranktap_option *option =
        search_option(channel->modes, channel->config, item->name);
    if (!option)
        complain_of_name(parser, channel->config, item);
    else if (item->empty)
        complain_of_empty_value(parser, item);
    else if (spec_is_set(channel, option->name))
        complain_of_repeat(parser, item);
    else
        apply(parser, channel, option, item);
}

static void add_channel(struct parser *parser, const struct config *config,
                        const struct syntax_item *item) {
    struct spec *spec = parser->spec;
    struct syntax_list list = {0};
    struct error error;
    struct spec_channel *channel = NULL;
    if (item->value && !item->nested)
        complain(parser, SPEC_SYNTAX, item->offset,
                 "a config takes its options in parentheses: %s(...)", config->name);
    else if (item->nested && !syntax_split(&list, item->value, item->value_offset, &parser->doubts,
                                           &spec->strings, &error))
        complain(parser, SPEC_SYNTAX, list.error_offset, "%s", error.text);
    else if (spec->channels.count == SPEC_CHANNEL_LIMIT)
        complain(parser, SPEC_SYNTAX, item->offset, "more configs than the limit of %d",
                 SPEC_CHANNEL_LIMIT);
    else if ((channel = ARRAY_ADD(spec->channels)))
        *channel = (struct spec_channel){.config = config,
                                         .by_other_name = strcasecmp(item->name, config->name) != 0,
                                         .offset = item->offset,
                                         .modes = spec->modes};

    for (uint32_t i = 0; channel && i < list.items.count; i++)
        apply_inner(parser, channel, &list.items.items[i]);
    free(list.items.items);
}

/* One that only another config knows is accepted. */
static void apply_to_all(struct parser *parser, const char *only_config,
                         const struct syntax_item *item) {
    struct spec *spec = parser->spec;
    for (uint32_t i = 0; i < spec->channels.count; i++) {
        struct spec_channel *channel = &spec->channels.items[i];
        const struct ranktap_option *option =
            search_option(spec->modes, channel->config, item->name);
        if (option && (!only_config || catalogue_find_config(only_config) == channel->config))
            apply(parser, channel, option, item);
    }
}

/* Whether an earlier top-level item has the option's name. Each metadata(...) adds to the rest. */
static bool is_outer_repeat(const struct spec *spec, const char *name) {
    for (uint32_t i = 0; i < spec->outer.count; i++) {
        if (strcasecmp(spec->outer.items[i].name, name) == 0)
            return strcasecmp(name, "metadata") != 0;
    }
    return false;
}

static void apply_outer(struct parser *parser, const struct syntax_item *item) {
    struct spec *spec = parser->spec;
    bool known = search_option(spec->modes, NULL, item->name) || config_with_option(item->name);
    if (!known && (!spec->allow_extras || catalogue_is_caliper_name(item->name))) {
        complain_of_name(parser, NULL, item);
        return;
    }
    if (item->empty) {
        complain_of_empty_value(parser, item);
        return;
    }

    /* A repeat is still applied, in case the first value was a bad one. */
    struct spec_default *outer = NULL;
    if (known && is_outer_repeat(spec, item->name))
        complain_of_repeat(parser, item);
    else if ((outer = ARRAY_ADD(spec->outer)))
        *outer = (struct spec_default){NULL, item->name, item->value ? item->value : "true"};
    apply_to_all(parser, NULL, item);
}

static struct spec_setting *find_setting(const struct spec_channel *channel, const char *name) {
    for (uint32_t i = 0; i < channel->settings.count; i++) {
        if (strcmp(channel->settings.items[i].option->name, name) == 0)
            return &channel->settings.items[i];
    }
    return NULL;
}

static bool asks_for_something(const struct spec_setting *setting) {
    const char *usual = setting->option->default_value;
    return strcmp(setting->value, usual ? usual : "false") != 0 && strcmp(setting->value, "0") != 0;
}

static bool is_sampled(const struct spec_channel *channel) {
    return spec_enabled(channel, "sampling");
}

static bool shows_sites(const struct spec_channel *channel) {
    enum config_output kind = channel->config->output;
    return kind == OUTPUT_STATISTICS || kind == OUTPUT_EACH_RANK || kind == OUTPUT_TRACE;
}

static bool shows_samples(const struct spec_channel *channel) {
    return shows_sites(channel) || channel->config->output == OUTPUT_SAMPLE_REPORT;
}

/* Options that are valid but serve no config of the string would waste a run without a word. */
static void complain_of_idle_options(struct parser *parser) {
    static const struct {
        const char *name;
        bool (*serves)(const struct spec_channel *);
        const char *remedy;
    } rules[] = {
        {"sample.frequency", is_sampled, "add 'sampling'"},
        {"sample.clock", is_sampled, "add 'sampling'"},
        {"sampling", shows_samples, "use spot or sample-report"},
        {"mpi.callsites", shows_sites, "use spot"},
    };

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const char *typed = strcasestr(parser->text, rules[i].name);
        bool asked = false, served = false;
        for (uint32_t j = 0; typed && j < parser->spec->channels.count; j++) {
            const struct spec_channel *channel = &parser->spec->channels.items[j];
            const struct spec_setting *setting = find_setting(channel, rules[i].name);
            asked |= setting && asks_for_something(setting);
            served |= setting && rules[i].serves(channel);
        }

        if (asked && !served)
            complain(parser, SPEC_MISTAKE, (size_t)(typed - parser->text),
                     "'%s' shows nothing here; %s", rules[i].name, rules[i].remedy);
    }
}

static bool set_output(struct parser *parser, struct spec_channel *channel, const char *output) {
    const char *value = arena_copy(&parser->spec->strings, output);
    struct spec_setting *setting = value ? find_setting(channel, "output") : NULL;
    if (!value || (!setting && !(setting = ARRAY_ADD(channel->settings))))
        return false;
    *setting = (struct spec_setting){find_option(channel->modes, channel->config, "output"), value};
    return true;
}

static void keep_output_apart(struct parser *parser, struct spec_channel *channel) {
    const struct spec_channel *earlier = outputs_find_clash(parser->spec, channel);
    if (!earlier)
        return;

    const char *wanted = spec_value(channel, "output");
    struct text name = {0};
    unsigned number = (unsigned)(channel - parser->spec->channels.items) + 1;

    do {
        text_truncate(&name, 0);
        outputs_add_numbered(&name, wanted, number++);
    } while (!name.failed && set_output(parser, channel, text_string(&name)) &&
             outputs_find_clash(parser->spec, channel));

    complain(parser, SPEC_MISTAKE, channel->offset,
             "an earlier %s writes '%.200s' too, so this %s writes '%.200s'", earlier->config->name,
             wanted, channel->config->name, text_string(&name));
    text_free(&name);
}

static int compare_problems(const void *left, const void *right) {
    const struct spec_problem *a = left, *b = right;
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : COMPARE(a->fault, b->fault);
}

static void split_string(struct parser *parser, struct syntax_list *list) {
    if (strlen(parser->text) > SPEC_LIMIT_BYTES) {
        complain(parser, SPEC_SYNTAX, 0, "the string is longer than the limit of %d bytes",
                 SPEC_LIMIT_BYTES);
        return;
    }

    struct text meant = {0};
    struct error error;
    repair_string(&meant, parser->text, &parser->doubts);
    if (meant.failed)
        complain(parser, SPEC_SYNTAX, 0, "out of memory");
    else if (!syntax_split(list, text_string(&meant), 0, &parser->doubts, &parser->spec->strings,
                           &error))
        complain(parser, SPEC_SYNTAX, list->error_offset, "%s", error.text);
    text_free(&meant);
}

/* These come last, so that they never crowd a mistake out of the list. */
static void complain_of_doubts(struct parser *parser) {
    for (uint32_t i = 0; !parser->spec->syntax_error && i < parser->doubts.all.count; i++) {
        const struct syntax_doubt *doubt = &parser->doubts.all.items[i];
        complain(parser, SPEC_DOUBT, doubt->offset, "%s", doubt->text);
    }
    free(parser->doubts.all.items);
}

void spec_parse(struct spec *spec, const char *text) {
    struct parser parser = {.spec = spec, .text = text};
    struct syntax_list list = {0};
    split_string(&parser, &list);

    for (uint32_t i = 0; !spec->syntax_error && i < list.items.count; i++) {
        const struct config *config = catalogue_find_config(list.items.items[i].name);
        if (config)
            add_channel(&parser, config, &list.items.items[i]);
    }
    for (uint32_t i = 0; !spec->syntax_error && i < list.items.count; i++) {
        if (!catalogue_find_config(list.items.items[i].name))
            apply_outer(&parser, &list.items.items[i]);
    }
    for (size_t i = spec->default_count; !spec->syntax_error && i-- > 0;) {
        const struct spec_default *given = &spec->defaults[i];
        struct syntax_item item = {.name = given->name,
                                   .value = arena_copy(&spec->strings, given->value)};
        apply_to_all(&parser, given->config, &item);
    }
    while (spec->syntax_error && spec->channels.count) {
        free(spec->channels.items[--spec->channels.count].settings.items);
        free(spec->channels.items[spec->channels.count].metadata.items);
    }
    complain_of_idle_options(&parser);
    for (uint32_t i = 0; i < spec->channels.count; i++) {
        keep_output_apart(&parser, &spec->channels.items[i]);
        outputs_take_turn(spec, &spec->channels.items[i]);
    }
    if (!spec->channels.count && !spec_has_faults(spec) && !spec->allow_no_config)
        complain(&parser, SPEC_MISTAKE, 0,
                 "no config is named, so nothing is written; put the options inside spot(...)");
    complain_of_doubts(&parser);

    ARRAY_SORT(spec->problems, compare_problems);
    free(list.items.items);
}

void spec_free(struct spec *spec) {
    for (uint32_t i = 0; i < spec->channels.count; i++) {
        free(spec->channels.items[i].settings.items);
        free(spec->channels.items[i].metadata.items);
    }

    free(spec->channels.items);
    free(spec->problems.items);
    free(spec->outer.items);
    arena_free(&spec->strings);
    *spec = (struct spec){.modes = spec->modes};
}

bool spec_has_faults(const struct spec *spec) {
    for (uint32_t i = 0; i < spec->problems.count; i++) {
        if (spec->problems.items[i].fault != SPEC_DOUBT)
            return true;
    }
    return false;
}

bool spec_is_set(const struct spec_channel *channel, const char *name) {
    return find_setting(channel, name) != NULL;
}

const char *spec_value(const struct spec_channel *channel, const char *name) {
    const struct spec_setting *setting = find_setting(channel, name);
    if (setting)
        return setting->value;

    const struct ranktap_option *option = find_option(channel->modes, channel->config, name);
    if (option && option->type == RANKTAP_BOOL && !option->default_value)
        return "false";
    return option ? option->default_value : NULL;
}

bool spec_enabled(const struct spec_channel *channel, const char *name) {
    const char *value = spec_value(channel, name);
    return value && strcmp(value, "true") == 0;
}

const char *spec_from_environment(const char **variable) {
    static const char *const variables[] = {"RANKTAP_CONFIG", "CALI_CONFIG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *text = getenv(variables[i]);
        *variable = variables[i];
        if (text && *words_skip_space(text))
            return text;
    }

    return NULL;
}
