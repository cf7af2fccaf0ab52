/* What each subcommand takes. Its parsing, its help and its shell completion all come from here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What the shell offers for a word. */
enum completion { COMPLETE_NOTHING, COMPLETE_FILE, COMPLETE_CONFIG, COMPLETE_PROGRAM };

struct choices {
    const char *const *names;
    size_t count;
};

struct usage_option {
    const char *name;
    char key;          /* What usage_next_option returns for it. */
    const char *value; /* Its value's name in the help; NULL if it takes none. */
    const char *help;  /* May have several lines. */
    bool is_short;     /* The key is an option too. */
    enum completion completion;
    struct choices choices; /* Offered for the value, beside `completion`. */
    const char *heading;    /* Starts a section of the help. */
};

struct usage {
    const char *name, *summary;
    const char *synopsis, *description;
    const struct usage_option *options; /* Ends with a zeroed entry. -h and --help are implied. */
    enum completion arguments;
};

extern const struct usage usage_report, usage_scaling, usage_diff, usage_analyze, usage_export,
    usage_replay, usage_calibrate, usage_run, usage_check, usage_options, usage_recover;
/* In the order of the help, and then NULL. */
extern const struct usage *const usage_all[];
extern const struct usage_option usage_help_option;

/* Each is in the order of its option's choices. */
enum output_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_HTML, FORMAT_CSV, FORMAT_FOLDED };
enum export_format { EXPORT_PARAVER, EXPORT_PERFETTO, EXPORT_CTF };
