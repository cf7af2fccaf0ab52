/* What a mode adds to config strings. lib/modes/NAME/options.c defines NAME_options, which is
 * linked into the library and the command alike, even where the mode's plug-in cannot be built.
 * Lists end with a NULL name. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <ranktap/mode.h>

struct examiner;
struct profile;
struct spec_channel;

enum config_output {
    OUTPUT_STATISTICS, /* .cali with statistics across ranks. */
    OUTPUT_EACH_RANK,  /* .cali or JSON with a record per rank. */
    OUTPUT_TREE_REPORT,
    OUTPUT_MPI_REPORT,
    OUTPUT_MODE_REPORT, /* Text from the config's `write_text`. */
    OUTPUT_FOLDER,      /* A folder that a mode fills. The run's profile goes in it too. */
    OUTPUT_NONE,
};

struct config {
    const char *name, *other_name, *help;
    enum config_output output;
    bool has_own_time_columns; /* They take the place of the usual ones. */
    /* Its own options. They come before shared ones of the same name, to change a default. */
    const struct ranktap_option *options;
    void (*write_text)(const struct profile *profile, const struct spec_channel *channel,
                       struct text *text);
};

/* More about an option than its type says. */
struct option_rule {
    const char *name;
    /* In place of the type's check. It may replace the value by its usual spelling. */
    bool (*check)(const char **value, struct error *error);
    /* If the option is set and this holds for no config of the string, the user gets the remedy. */
    bool (*has_effect)(const struct spec_channel *channel);
    const char *remedy;
};

struct option_value {
    const char *name, *value;
};

/* An option that the user sets may give another its default. */
struct option_implication {
    const char *name, *value;
    const char *implied_by;
};

enum plugin_need {
    PLUGIN_UNNEEDED,
    PLUGIN_IF_BUILT, /* It is on by default, so its absence is not worth a warning. */
    PLUGIN_NEEDED,
};

struct mode_options {
    const char *name, *help;
    const struct ranktap_option *options; /* Every config takes these, */
    const char *only_for_config;          /* unless this names the one that does. */
    const struct option_rule *rules;
    const struct config *configs;
    /* What `diagnose` sets of its options, unless the user sets them. It must cost next to nothing.
     */
    const struct option_value *diagnose;
    const struct option_implication *implications;

    /* For a mode that records in the plug-in NAME.so: whether a channel needs that, and the words
     * that come before the reason if it cannot be loaded. */
    enum plugin_need (*plugin_need)(const struct spec_channel *channel);
    const char *without_plugin;

    /* These look at the journals of a run that is put together; see journal/examiner.h. The list
     * ends with NULL. */
    const struct examiner *const *examiners;

    /* Runs as the `ranktap` command starts. */
    void (*prepare_command)(void);
};

/* clang-format off */
/* The options that every config which writes text has. */
#define TEXT_REPORT_OPTIONS(stream) \
    {"output", RANKTAP_PATH, stream, "stdout, stderr or a path"}, \
    {"output.append", RANKTAP_BOOL, "true", "Add to the output file, and do not replace it"}, \
    {"max_column_width", RANKTAP_COUNT, NULL, "Cut names to this width"}, \
    {"print.metadata", RANKTAP_BOOL, NULL, "Print the run's metadata first"}

/* The options that every config which writes a record for each rank has. */
#define EACH_RANK_OPTIONS(output) \
    {"output", RANKTAP_PATH, output, "stdout, stderr or a path, to which .cali or .json is added"}, \
    {"output.format", RANKTAP_TEXT, "cali", "cali, json, json-split, or hatchet: json-split if the output ends in .json, else cali"}, \
    {"use.mpi", RANKTAP_BOOL, "true", "The same as aggregate_across_ranks"}
/* clang-format on */
