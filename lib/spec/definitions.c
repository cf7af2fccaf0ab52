#include "spec/definitions.h"

#include "base/words.h"
#include "spec/catalogue.h"
#include "spec/services.h"

const struct defined_option *definitions_find_option(const struct definitions *definitions,
                                                     const char *name) {
    const struct defined_option *defined = definitions->options;
    while (defined && strcasecmp(defined->option.name, name) != 0)
        defined = defined->earlier;
    return defined;
}

const struct defined_config *definitions_find_config(const struct definitions *definitions,
                                                     const char *name) {
    const struct defined_config *defined = definitions->configs;
    while (defined && strcasecmp(defined->name, name) != 0)
        defined = defined->earlier;
    return defined;
}

/* Moves the text into the arena. NULL if memory runs out. */
static const char *keep_text(struct arena *arena, struct text *text) {
    const char *copy = text->failed ? NULL : arena_copy(arena, text_string(text));
    text_free(text);
    return copy;
}

/* An item is a piece of the query, or {"expr": ..., "as": ..., "unit": ...}. */
static void add_query_item(struct text *query, const struct json_tree *item) {
    static const char *const labels[] = {"as", "unit"};
    text_add(query, item->kind == JSON_KIND_OBJECT ? json_tree_text(item, "expr") : item->text);

    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (json_tree_member(item, labels[i])) {
            text_printf(query, " %s ", labels[i]);
            words_add_quoted(query, json_tree_text(item, labels[i]));
        }
    }
}

static void add_query_clauses(struct text *query, const struct json_tree *parts) {
    static const char *const clauses[] = {"let",   "aggregate", "select",
                                          "where", "group by",  "order by"};

    for (size_t i = 0; i < COUNT_OF(clauses); i++) {
        const struct json_tree *items = json_tree_member(parts, clauses[i]);
        JSON_TREE_EACH(item, items) {
            text_printf(query, " %s ", clauses[i]);
            add_query_item(query, item);
        }
    }
}

/* The queries are {"LEVEL": "QUERY"}, or [{"level": "LEVEL", "CLAUSE": [ITEM, ...]}]. */
static void add_query(struct text *query, const struct json_tree *queries, const char *level) {
    text_add(query, json_tree_text(queries, level));

    JSON_TREE_EACH(parts, queries) {
        if (strcmp(json_tree_text(parts, "level"), level) == 0)
            add_query_clauses(query, parts);
    }
}

static const struct query_column *read_columns(const struct json_tree *json, struct arena *arena,
                                               struct text *unserved) {
    const struct json_tree *services = json_tree_member(json, "services");
    JSON_TREE_EACH(service, services) {
        if (!services_is_implied(service->text))
            services_add_phrase(unserved, "the service '%.100s'", service->text);
    }
    if (unserved->length) {
        services_add_phrase(unserved, "and so all its columns");
        return NULL;
    }

    struct text local = {0}, cross = {0};
    add_query(&local, json_tree_member(json, "query"), "local");
    add_query(&cross, json_tree_member(json, "query"), "cross");

    const struct json_tree *variables = json_tree_member(json, "config");
    for (const struct json_tree *set = variables ? variables->first : NULL; set; set = set->next)
        services_add_phrase(unserved, "%.100s", set->key);

    const struct query_column *columns =
        query_read(text_string(&local), text_string(&cross), arena, unserved);
    text_free(&local);
    text_free(&cross);
    return columns;
}

static bool add_option(struct definitions *definitions, const struct json_tree *json,
                       struct arena *arena, struct error *error) {
    const char *name = json_tree_text(json, "name"), *type = json_tree_text(json, "type");
    if (!*name)
        return error_set(error, "an option has no \"name\"");

    struct text unserved = {0};
    bool is_switch = !*type || has_prefix(type, "bool");
    struct defined_option option = {.option = {name, is_switch ? RANKTAP_BOOL : RANKTAP_TEXT, NULL,
                                               json_tree_text(json, "description")},
                                    .columns = read_columns(json, arena, &unserved),
                                    .inherited = json_tree_member(json, "inherit"),
                                    .earlier = definitions->options};
    option.unserved = keep_text(arena, &unserved);

    struct defined_option *added = option.unserved ? arena_allocate(arena, sizeof *added) : NULL;
    if (!added)
        return error_set(error, "out of memory");

    *added = option;
    definitions->options = added;
    return true;
}

bool definitions_add_options(struct definitions *definitions, const struct json_tree *json,
                             struct arena *arena, struct error *error) {
    JSON_TREE_EACH(option, json) {
        if (!add_option(definitions, option, arena, error))
            return false;
    }
    return true;
}

static const char *look_up_variable(const char *variable, const void *json) {
    return json_tree_text(json_tree_member(json, "config"), variable);
}

static void translate_config(const struct json_tree *json, struct text *configs,
                             struct text *unserved) {
    const struct json_tree *listed = json_tree_member(json, "services");
    struct text services = {0};

    text_add(&services, look_up_variable("CALI_SERVICES_ENABLE", json));
    JSON_TREE_EACH(service, listed) { text_printf(&services, ",%s", service->text); }

    services_translate(text_string(&services), look_up_variable, json, configs, unserved);
    if (!configs->length)
        services_add_phrase(unserved, "all of it, since none of its services writes anything");
    text_free(&services);
}

static bool add_config(struct definitions *definitions, const struct json_tree *json,
                       struct arena *arena, struct error *error) {
    const char *name = json_tree_text(json, "name");
    if (!*name)
        return error_set(error, "a config has no \"name\"");
    if (catalogue_find_config(name))
        return error_set(error, "the config '%.200s' exists already", name);
    if (!definitions_add_options(definitions, json_tree_member(json, "options"), arena, error))
        return false;

    struct text configs = {0}, defaults = {0}, unserved = {0};
    translate_config(json, &configs, &unserved);

    const struct json_tree *given = json_tree_member(json, "defaults");
    for (const struct json_tree *set = given ? given->first : NULL; set; set = set->next)
        services_add_option(&defaults, set->key, set->text);

    struct defined_config config = {.name = name,
                                    .help = json_tree_text(json, "description"),
                                    .configs = keep_text(arena, &configs),
                                    .defaults = keep_text(arena, &defaults),
                                    .unserved = keep_text(arena, &unserved),
                                    .earlier = definitions->configs};
    struct defined_config *added = arena_allocate(arena, sizeof *added);
    if (!added || !config.configs || !config.defaults || !config.unserved)
        return error_set(error, "out of memory");

    *added = config;
    definitions->configs = added;
    return true;
}

bool definitions_add_configs(struct definitions *definitions, const struct json_tree *json,
                             struct arena *arena, struct error *error) {
    JSON_TREE_EACH(config, json) {
        if (!add_config(definitions, config, arena, error))
            return false;
    }
    return true;
}

bool definitions_load(struct definitions *definitions, const char *path, struct arena *arena,
                      struct error *error) {
    const struct json_tree *top = json_tree_read_file(path, arena, error);
    if (!top)
        return false;

    const struct json_tree *options = json_tree_member(top, "options");
    const struct json_tree *configs = json_tree_member(top, "configs");
    if (json_tree_member(top, "name") || (!options && !configs))
        return definitions_add_configs(definitions, top, arena, error);

    return definitions_add_options(definitions, options, arena, error) &&
           definitions_add_configs(definitions, configs, arena, error);
}
