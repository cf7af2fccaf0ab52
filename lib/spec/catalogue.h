/* All configs and options of this build: the library's own, and those of the folders in lib/modes.
 * Names are matched in any letter case. */
#pragma once

#include "spec/mode_options.h"

/* Ends with NULL. */
extern const struct mode_options *const catalogue_modes[];
/* Those that belong to no mode. */
extern const struct ranktap_option catalogue_shared_options[];

/* The configs from 0, then NULL. */
const struct config *catalogue_config(size_t index);
const struct config *catalogue_find_config(const char *name);

/* Calls `visit` with each list of options that the config takes, the one that wins first. With no
 * `config`, those that all configs take. Stops at the first option that `visit` returns. */
typedef const struct ranktap_option *option_visitor(const struct ranktap_option *options,
                                                    const void *context);
const struct ranktap_option *catalogue_visit_options(const struct config *config,
                                                     option_visitor *visit, const void *context);
const struct ranktap_option *catalogue_find_option(const struct config *config, const char *name);
/* Looks in one list, which may be NULL. */
const struct ranktap_option *catalogue_find_in_list(const struct ranktap_option *options,
                                                    const char *name);
/* The first config that takes the option, or NULL. */
const struct config *catalogue_config_with_option(const char *name);

/* The value that `diagnose` gives an option, or NULL. */
const char *catalogue_diagnose_value(const char *name);

/* The rules from 0, then NULL. */
const struct option_rule *catalogue_rule(size_t index);
/* Checks a value. Booleans become "true" or "false". */
bool catalogue_check_value(const struct ranktap_option *option, const char **value,
                           struct error *error) MUST_CHECK;

/* Whether Caliper has a config or option of this name. */
bool catalogue_is_caliper_name(const char *name);
