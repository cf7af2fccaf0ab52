#include "spec/spec.h"

#include "base/words.h"

#include <stdlib.h>
#include <string.h>

const struct ranktap_option *spec_find_in_plugins(const struct ranktap_mode *const *plugins,
                                                  const char *name) {
    const struct ranktap_option *option = NULL;
    for (; !option && *plugins; plugins++)
        option = catalogue_find_in_list((*plugins)->options, name);
    return option;
}

const struct ranktap_option *spec_find_option(spec_modes *modes, const struct config *config,
                                              const char *name) {
    const struct ranktap_option *option = catalogue_find_option(config, name);
    return option ? option : spec_find_in_plugins(modes(NULL), name);
}

struct spec_setting *spec_find_setting(const struct spec_channel *channel, const char *name) {
    for (uint32_t i = 0; i < channel->settings.count; i++) {
        if (strcmp(channel->settings.items[i].option->name, name) == 0)
            return &channel->settings.items[i];
    }
    return NULL;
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
    return spec_find_setting(channel, name) != NULL;
}

static const char *implied_value(const struct spec_channel *channel, const char *name) {
    for (const struct mode_options *const *mode = catalogue_modes; *mode; mode++) {
        const struct option_implication *each = (*mode)->implications;
        for (; each && each->name; each++) {
            const char *cause =
                strcmp(each->name, name) == 0 ? spec_value(channel, each->implied_by) : NULL;
            if (cause && strcmp(cause, "false") != 0)
                return each->value;
        }
    }

    return NULL;
}

const char *spec_value(const struct spec_channel *channel, const char *name) {
    const struct spec_setting *setting = spec_find_setting(channel, name);
    if (setting)
        return setting->value;

    const struct spec_setting *diagnose = spec_find_setting(channel, "diagnose");
    if (diagnose && strcmp(diagnose->value, "true") == 0 && catalogue_diagnose_value(name))
        return catalogue_diagnose_value(name);

    const char *implied = implied_value(channel, name);
    if (implied)
        return implied;

    const struct ranktap_option *option = spec_find_option(channel->modes, channel->config, name);
    if (option && option->type == RANKTAP_BOOL && !option->default_value)
        return "false";
    return option ? option->default_value : NULL;
}

bool spec_enabled(const struct spec_channel *channel, const char *name) {
    const char *value = spec_value(channel, name);
    return value && strcmp(value, "true") == 0;
}

static const char *first_set(const char *const *variables) {
    for (; *variables; variables++) {
        const char *text = getenv(*variables);
        if (text && *words_skip_space(text))
            break;
    }
    return *variables;
}

const char *spec_services_variable(void) {
    static const char *const variables[] = {"CALI_SERVICES_ENABLE", "CALI_CONFIG_PROFILE",
                                            "CALI_CONFIG_FILE", NULL};
    return first_set(variables);
}

const struct ranktap_mode *const *spec_no_plugins(const char *unknown_option) {
    static const struct ranktap_mode *const none[] = {NULL};
    (void)unknown_option;
    return none;
}

const char *spec_from_environment(const char **variable) {
    static const char *const variables[] = {"RANKTAP_CONFIG", "CALI_CONFIG", NULL};
    *variable = first_set(variables);
    if (!*variable)
        *variable = spec_services_variable();

    return *variable ? getenv(*variable) : NULL;
}

bool spec_writes_profile(const struct spec_channel *channel) {
    enum config_output output = channel->config->output;
    return output == OUTPUT_STATISTICS || output == OUTPUT_EACH_RANK;
}

bool spec_leaves_profile(const struct spec_channel *channel) {
    return spec_writes_profile(channel) || channel->config->output == OUTPUT_FOLDER;
}

bool spec_aggregates(const struct spec_channel *channel) {
    return spec_enabled(channel, "aggregate_across_ranks") &&
           (!spec_is_set(channel, "use.mpi") || spec_enabled(channel, "use.mpi"));
}

bool spec_is_turned_off(const struct spec_channel *spec, const char *option) {
    const char *value = spec_is_set(spec, option) ? spec_value(spec, option) : "";
    return strcmp(value, "false") == 0 || strcmp(value, "0") == 0;
}
