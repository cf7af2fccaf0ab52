/* A config string as checked options: a channel for each config that it names. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "spec/catalogue.h"
#include "spec/definitions.h"

enum { SPEC_LIMIT_BYTES = 64 * 1024, SPEC_CHANNEL_LIMIT = 64, SPEC_PROBLEM_LIMIT = 20 };

/* Returns the plug-ins' modes, ending with NULL. Given an option that none of them has, it may
 * first load more. */
typedef const struct ranktap_mode *const *spec_modes(const char *unknown_option);
/* For a reading that must load nothing. */
spec_modes spec_no_plugins;

struct spec_setting {
    const struct ranktap_option *option;
    const char *value;
    const struct defined_option *defined; /* NULL unless the program or a file defined it. */
};

/* Either a name and its value, or a JSON file and perhaps the keys to take from it. */
struct spec_metadata {
    const char *name, *value, *file, *keys;
};

struct spec_channel {
    const struct config *config;
    const struct defined_config *defined; /* The one that the string named, or NULL. */
    const char *defined_options;          /* What that gives this config, as in a string. */
    bool by_other_name;
    size_t offset; /* Of its name in the string. */
    /* Its place in the string, from 1, if another config there writes the same file. Else 0. */
    unsigned output_turn;
    bool follows_another; /* That other config comes first, and its file must be kept. */
    spec_modes *modes;
    ARRAY(struct spec_setting) settings; /* What the user set. */
    ARRAY(struct spec_metadata) metadata;
};

enum spec_fault {
    SPEC_SYNTAX,     /* Nothing of the string is used. */
    SPEC_MISTAKE,    /* An unknown name or a bad value; it costs only itself. */
    SPEC_NOT_SERVED, /* Caliper has it and this build does not; likewise. */
    SPEC_DOUBT,      /* A slip of typing, or a repeat. The likely meaning is taken. */
};

struct spec_problem {
    enum spec_fault fault;
    size_t position; /* In characters, from 1; 0 if it is about no string. */
    const char *text;
};

struct spec_default {
    const char *config; /* NULL: for all. */
    const char *name, *value;
};

/* Start from {.modes = ...}, and perhaps defaults; then see parse.h. */
struct spec {
    spec_modes *modes;
    const struct spec_default *defaults; /* Below the string's own; later ones win. */
    size_t default_count;
    struct definitions definitions; /* load(...) adds to these, in `strings`. */
    bool allow_no_config;           /* Options alone are defaults for a later string. */
    bool allow_extras; /* Unknown top-level names are the program's own, not mistakes. */

    ARRAY(struct spec_channel) channels;
    ARRAY(struct spec_problem) problems;
    ARRAY(struct spec_default) outer; /* Top-level options and extras, as typed. */
    bool syntax_error;
    struct arena strings;
};

void spec_free(struct spec *spec);
/* Whether any problem is more than a doubt. */
bool spec_has_faults(const struct spec *spec);

/* The option's value, or that which `diagnose` gives it, or its default; or NULL. */
const char *spec_value(const struct spec_channel *channel, const char *name);
bool spec_enabled(const struct spec_channel *channel, const char *name);
bool spec_is_set(const struct spec_channel *channel, const char *name);
/* Whether the user has set it to false or 0. */
bool spec_is_turned_off(const struct spec_channel *spec, const char *option);
struct spec_setting *spec_find_setting(const struct spec_channel *channel, const char *name);

/* Whether the output is a profile; and whether it is that, or a folder with one. */
bool spec_writes_profile(const struct spec_channel *channel);
bool spec_leaves_profile(const struct spec_channel *channel);
/* Whether the config lets ranks merge. */
bool spec_aggregates(const struct spec_channel *channel);

/* Looks in the catalogue, then in the plug-ins that are loaded. `config` may be NULL. */
const struct ranktap_option *spec_find_option(spec_modes *modes, const struct config *config,
                                              const char *name);
const struct ranktap_option *spec_find_in_plugins(const struct ranktap_mode *const *plugins,
                                                  const char *name);

/* The value of RANKTAP_CONFIG, else of CALI_CONFIG, else of spec_services_variable, else NULL. A
 * blank one counts as unset. environment.h makes a config string of them. */
const char *spec_from_environment(const char **variable);
/* The name of the first variable that is set among those that choose Caliper's services, or NULL.
 */
const char *spec_services_variable(void);

/* What `ranktap run` uses where none is given. */
#define SPEC_DEFAULT_WITH_OUTPUT(output) "spot(output=" output ",diagnose)"
#define SPEC_DEFAULT SPEC_DEFAULT_WITH_OUTPUT("run.cali")
/* `ranktap run` leaves its process id in this variable. */
#define SPEC_RUN_PID "RANKTAP_RUN_PID"
