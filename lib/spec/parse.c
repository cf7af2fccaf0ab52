#include "spec/parse.h"

#include "base/hash.h"
#include "base/words.h"
#include "spec/complain.h"
#include "spec/outputs.h"
#include "spec/repair.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Loads plug-ins if nothing else has the name. */
static const struct ranktap_option *search_option(const struct spec *spec,
                                                  const struct config *config, const char *name) {
    const struct ranktap_option *option = spec_find_option(spec->modes, config, name);
    if (option || catalogue_config_with_option(name))
        return option;

    const struct defined_option *defined = definitions_find_option(&spec->definitions, name);
    return defined ? &defined->option : spec_find_in_plugins(spec->modes(name), name);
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
    for (uint32_t i = 0; i < channel->metadata.count; i++) {
        const char *name = channel->metadata.items[i].name;
        if (name)
            (void)!map_add(&seen, hash_string(0, name), 0);
    }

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

/* key(text) keeps its quotes for a list of names. Any other value is one word, if it reads as one.
 */
static const char *value_of(struct parser *parser, const struct ranktap_option *option,
                            const struct syntax_item *item) {
    const char *value = item->value;
    struct text word = {0};

    if (item->nested && option->type != RANKTAP_NAMES) {
        const char *end = words_read(words_skip_space(item->value), &word);
        if (end && !*words_skip_space(end))
            value = arena_copy(&parser->spec->strings, text_string(&word));
    }

    text_free(&word);
    return value ? value : "true";
}

/* The first value that a channel is given wins. */
static void apply(struct parser *parser, struct spec_channel *channel,
                  const struct ranktap_option *option, const struct syntax_item *item) {
    struct spec_setting setting = {option, value_of(parser, option, item), NULL}, *slot;
    struct error error;
    const struct defined_option *defined =
        definitions_find_option(&parser->spec->definitions, option->name);
    if (defined && &defined->option == option)
        setting.defined = defined;
    if (option->type == RANKTAP_PATH)
        setting.value = expand_home(parser, setting.value);

    if (strcmp(option->name, "metadata") == 0)
        add_metadata(parser, channel, item);
    else if (option->type == RANKTAP_PATH && !*setting.value)
        complain_of_empty_value(parser, item);
    else if (!catalogue_check_value(option, &setting.value, &error))
        complain(parser, SPEC_MISTAKE, item->value ? item->value_offset : item->offset,
                 "'%s' is ignored: %s", option->name, error.text);
    else if (!spec_is_set(channel, option->name) && (slot = ARRAY_ADD(channel->settings)))
        *slot = setting;
}

static void apply_inner(struct parser *parser, struct spec_channel *channel,
                        const struct syntax_item *item) {
    const struct ranktap_option *option = search_option(parser->spec, channel->config, item->name);
    if (!option)
        complain_of_name(parser, channel->config, item);
    else if (item->empty)
        complain_of_empty_value(parser, item);
    else if (spec_is_set(channel, option->name))
        complain_of_repeat(parser, item);
    else
        apply(parser, channel, option, item);
}

/* In "output= sampling", a shell variable was unset and a space stands for the comma. */
static void free_swallowed_options(struct parser *parser, struct syntax_list *list) {
    for (uint32_t i = 0; i < list->items.count; i++) {
        struct syntax_item item = list->items.items[i], *option;
        bool has_swallowed = item.value && item.value_stands_apart &&
                             (catalogue_config_with_option(item.value) ||
                              search_option(parser->spec, NULL, item.value));
        if (!has_swallowed || !(option = ARRAY_ADD(list->items)))
            continue;

        *option = (struct syntax_item){.name = item.value, .offset = item.value_offset};
        list->items.items[i].value = NULL;
        list->items.items[i].empty = true;
    }
}

static struct spec_channel *add_channel(struct parser *parser, const struct config *config,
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

    free_swallowed_options(parser, &list);
    for (uint32_t i = 0; channel && i < list.items.count; i++)
        apply_inner(parser, channel, &list.items.items[i]);
    free(list.items.items);
    return channel;
}

/* Splits a text that a definition gave. Complaints about its items point at `offset`. */
static struct syntax_list split_defined(struct parser *parser, const char *text, size_t offset) {
    struct syntax_list list;
    struct error error;
    if (!syntax_split(&list, text ? text : "", 0, NULL, &parser->spec->strings, &error)) {
        complain(parser, SPEC_MISTAKE, offset, "a definition is ignored: %s", error.text);
        list.items.count = 0;
    }

    for (uint32_t i = 0; i < list.items.count; i++)
        list.items.items[i].offset = list.items.items[i].value_offset = offset;
    return list;
}

static void add_defined_channels(struct parser *parser, const struct defined_config *defined,
                                 const struct syntax_item *item) {
    struct syntax_list list = split_defined(parser, defined->configs, item->offset);
    if (*defined->unserved)
        complain(parser, SPEC_NOT_SERVED, item->offset,
                 "of the config '%.200s', ranktap leaves out %s", defined->name, defined->unserved);

    for (uint32_t i = 0; i < list.items.count; i++) {
        const struct config *config = catalogue_find_config(list.items.items[i].name);
        struct spec_channel *channel = config ? add_channel(parser, config, item) : NULL;
        if (!config)
            complain_of_name(parser, NULL, &list.items.items[i]);
        if (!channel)
            continue;

        channel->defined = defined;
        channel->defined_options = list.items.items[i].value;
        channel->by_other_name = false;
    }
    free(list.items.items);
}

/* As apply_inner, for an option that the user may have set already. */
static void apply_implied(struct parser *parser, struct spec_channel *channel,
                          const struct syntax_item *item) {
    const struct ranktap_option *option = search_option(parser->spec, channel->config, item->name);
    if (option)
        apply(parser, channel, option, item);
    else
        complain_of_name(parser, channel->config, item);
}

static void apply_implied_text(struct parser *parser, struct spec_channel *channel,
                               const char *text) {
    struct syntax_list list = split_defined(parser, text, channel->offset);
    for (uint32_t i = 0; i < list.items.count; i++)
        apply_implied(parser, channel, &list.items.items[i]);
    free(list.items.items);
}

/* Comes last, so that whatever the user has set holds. */
static void apply_definitions(struct parser *parser, struct spec_channel *channel) {
    if (channel->defined) {
        apply_implied_text(parser, channel, channel->defined->defaults);
        apply_implied_text(parser, channel, channel->defined_options);
    }

    /* The loop also reaches the settings that it adds. */
    for (uint32_t i = 0; i < channel->settings.count; i++) {
        const struct defined_option *defined = channel->settings.items[i].defined;
        if (!defined || strcmp(channel->settings.items[i].value, "false") == 0)
            continue;

        if (*defined->unserved)
            complain(parser, SPEC_NOT_SERVED, channel->offset,
                     "of the option '%.200s', ranktap leaves out %s", defined->option.name,
                     defined->unserved);

        JSON_TREE_EACH(name, defined->inherited) {
            apply_implied(parser, channel,
                          &(struct syntax_item){.name = name->text, .offset = channel->offset});
        }
    }
}

static void load_files(struct parser *parser, const struct syntax_item *item) {
    struct spec *spec = parser->spec;
    struct syntax_list list = {0};
    struct error error;

    if (!item->nested)
        complain(parser, SPEC_MISTAKE, item->offset, "'load' is ignored: write load(FILE,...)");
    else if (!syntax_split(&list, item->value, item->value_offset, NULL, &spec->strings, &error))
        complain(parser, SPEC_SYNTAX, list.error_offset, "%s", error.text);

    for (uint32_t i = 0; !spec->syntax_error && i < list.items.count; i++) {
        const struct syntax_item *file = &list.items.items[i];
        if (!definitions_load(&spec->definitions, expand_home(parser, file->name), &spec->strings,
                              &error))
            complain(parser, SPEC_MISTAKE, file->offset, "cannot load %.200s: %s", file->name,
                     error.text);
    }
    free(list.items.items);
}

static bool is_named(const struct spec_channel *channel, const char *name) {
    if (channel->defined)
        return strcasecmp(channel->defined->name, name) == 0;
    return catalogue_find_config(name) == channel->config;
}

/* One that only another config knows is accepted. */
static void apply_to_all(struct parser *parser, const char *only_config,
                         const struct syntax_item *item) {
    struct spec *spec = parser->spec;
    for (uint32_t i = 0; i < spec->channels.count; i++) {
        struct spec_channel *channel = &spec->channels.items[i];
        const struct ranktap_option *option = search_option(spec, channel->config, item->name);
        if (option && (!only_config || is_named(channel, only_config)))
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
    bool known = search_option(spec, NULL, item->name) || catalogue_config_with_option(item->name);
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

static bool set_output(struct parser *parser, struct spec_channel *channel, const char *output) {
    const char *value = arena_copy(&parser->spec->strings, output);
    struct spec_setting *setting = value ? spec_find_setting(channel, "output") : NULL;
    if (!value || (!setting && !(setting = ARRAY_ADD(channel->settings))))
        return false;
    *setting = (struct spec_setting){spec_find_option(channel->modes, channel->config, "output"),
                                     value, NULL};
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

    free_swallowed_options(parser, list);
    text_free(&meant);
}

static bool is_load(const struct syntax_item *item) { return strcasecmp(item->name, "load") == 0; }

/* Files come first and configs next, so that the order of the items does not matter. */
static void apply_items(struct parser *parser, const struct syntax_list *list) {
    struct spec *spec = parser->spec;
    for (uint32_t i = 0; !spec->syntax_error && i < list->items.count; i++) {
        if (is_load(&list->items.items[i]))
            load_files(parser, &list->items.items[i]);
    }

    for (uint32_t i = 0; !spec->syntax_error && i < list->items.count; i++) {
        const struct syntax_item *item = &list->items.items[i];
        const struct config *config = catalogue_find_config(item->name);
        const struct defined_config *defined =
            definitions_find_config(&spec->definitions, item->name);
        if (config)
            add_channel(parser, config, item);
        else if (defined)
            add_defined_channels(parser, defined, item);
    }

    for (uint32_t i = 0; !spec->syntax_error && i < list->items.count; i++) {
        const struct syntax_item *item = &list->items.items[i];
        if (!is_load(item) && !catalogue_find_config(item->name) &&
            !definitions_find_config(&spec->definitions, item->name))
            apply_outer(parser, item);
    }
}

static void apply_defaults(struct parser *parser) {
    struct spec *spec = parser->spec;
    for (size_t i = spec->default_count; !spec->syntax_error && i-- > 0;) {
        const struct spec_default *given = &spec->defaults[i];
        struct syntax_item item = {.name = given->name,
                                   .value = arena_copy(&spec->strings, given->value)};
        apply_to_all(parser, given->config, &item);
    }
}

void spec_parse(struct spec *spec, const char *text) {
    struct parser parser = {.spec = spec, .text = text};
    struct syntax_list list = {0};
    split_string(&parser, &list);
    apply_items(&parser, &list);
    apply_defaults(&parser);
    free(list.items.items);

    while (spec->syntax_error && spec->channels.count) {
        free(spec->channels.items[--spec->channels.count].settings.items);
        free(spec->channels.items[spec->channels.count].metadata.items);
    }

    for (uint32_t i = 0; i < spec->channels.count; i++) {
        apply_definitions(&parser, &spec->channels.items[i]);
        keep_output_apart(&parser, &spec->channels.items[i]);
        outputs_take_turn(spec, &spec->channels.items[i]);
    }

    complain_of_idle_options(&parser);
    if (!spec->channels.count && !spec_has_faults(spec) && !spec->allow_no_config)
        complain(&parser, SPEC_MISTAKE, 0,
                 "no config is named, so nothing is written; put the options inside spot(...)");
    complain_finish(&parser);
}
