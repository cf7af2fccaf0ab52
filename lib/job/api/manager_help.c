/* cali-manager.h: the configs and their options in words, for a program's own help. */
#include "job/api/manager.h"

#include "spec/registry.h"

struct listing {
    struct text *text;
    const struct config *config; /* NULL: the options that all configs take. */
};

const char *ranktap_manager_config_name(cali_ConfigManager *handle, size_t index) {
    const struct config *config;
    for (size_t i = 0; (config = catalogue_config(i)); i++) {
        if (index-- == 0)
            return config->name;
        if (config->other_name && index-- == 0)
            return config->other_name;
    }

    const struct defined_config *defined =
        handle && handle->addr ? handle->addr->definitions.configs : NULL;
    for (; defined && index; index--)
        defined = defined->earlier;
    return defined ? defined->name : NULL;
}

static void add_option(struct text *text, const struct ranktap_option *option) {
    text_printf(text, "\n   %-26s %s", option->name, option->help ? option->help : "");
}

static const struct ranktap_option *add_options(const struct ranktap_option *options,
                                                const void *context) {
    const struct listing *listing = context;

    /* A config's own option hides a shared one of the same name. */
    for (; options && options->name; options++) {
        if (spec_find_option(registry_modes, listing->config, options->name) == options)
            add_option(listing->text, options);
    }
    return NULL;
}

static void add_all_options(struct ranktap_manager *manager, const struct config *config) {
    const struct listing listing = {&manager->answer, config};
    text_add(&manager->answer, "\n  Options:");
    catalogue_visit_options(config, add_options, &listing);

    for (const struct ranktap_mode *const *mode = registry_modes(NULL); *mode; mode++)
        add_options((*mode)->options, &listing);

    const struct defined_option *defined = manager->definitions.options;
    for (; defined; defined = defined->earlier)
        add_option(&manager->answer, &defined->option);
}

static void describe(struct ranktap_manager *manager, const char *name, bool with_options) {
    const struct config *config = catalogue_find_config(name);
    const struct defined_config *defined = definitions_find_config(&manager->definitions, name);
    if (!config && !defined) {
        text_printf(&manager->answer, "%s: there is no such config", name);
        return;
    }

    if (with_options)
        text_printf(&manager->answer, "%s\n ", name);
    text_add(&manager->answer, config ? config->help : defined->help);
    if (with_options)
        add_all_options(manager, config);
}

const char *ranktap_manager_describe(cali_ConfigManager *handle, const char *name,
                                     bool with_options) {
    struct guard guard;
    if (!name || !manager_enter(handle, &guard))
        return "";

    text_truncate(&handle->addr->answer, 0);
    describe(handle->addr, name, with_options);
    runtime_leave(&guard);
    return text_string(&handle->addr->answer);
}
