/* The configs, and the options that belong to no mode. Lists end with a NULL name. */
#pragma once

#include "base/error.h"

#include <ranktap/mode.h>

enum config_output {
    OUTPUT_STATISTICS, /* .cali with statistics across ranks. */
    OUTPUT_EACH_RANK,  /* .cali or JSON with a record per rank. */
    OUTPUT_TREE_REPORT,
    OUTPUT_MPI_REPORT,
    OUTPUT_LOOP_REPORT,
    OUTPUT_SAMPLE_REPORT,
    OUTPUT_NONE,
    OUTPUT_TRACE, /* A folder with an OTF2 archive, and the profile of the same run. */
};

enum { CATALOGUE_SITE_DEPTH_LIMIT = 16 };

struct config {
    const char *name, *other_name, *help;
    enum config_output output;
    /* Its own options. They come before shared ones of the same name, to change a default. */
    const struct ranktap_option *options;
};

extern const struct config catalogue_configs[];
extern const struct ranktap_option catalogue_shared_options[];

/* Names are matched in any letter case. */
const struct config *catalogue_find_config(const char *name);
const struct ranktap_option *catalogue_find_option(const struct ranktap_option *options,
                                                   const char *name);
/* Whether Caliper has a config or option of this name. */
bool catalogue_is_caliper_name(const char *name);
/* Whether the option's value is a list for base/filter.h. */
bool catalogue_is_filter(const char *name);
bool catalogue_is_path(const char *name);
/* The frames that a checked value of mpi.callsites, or NULL, asks for. */
uint32_t catalogue_site_depth(const char *value);
/* Checks a value. Booleans become "true" or "false". */
bool catalogue_check_value(const struct ranktap_option *option, const char **value,
                           struct error *error) MUST_CHECK;
