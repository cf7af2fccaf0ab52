#include "spec/catalogue.h"

#include "mode_list.h"
#include "spec/values.h"

#include <string.h>
#include <strings.h>

#define DECLARE(name) extern const struct mode_options name##_options;
#define ADDRESS(name) &name##_options,
EACH_MODE(DECLARE)

const struct mode_options *const catalogue_modes[] = {EACH_MODE(ADDRESS) NULL};

/* clang-format off */
static const struct ranktap_option options_of_spot[] = {
    {"output", RANKTAP_PATH, NULL, "stdout, stderr or a path; a name between percent signs stands for a piece of metadata or an environment variable. Default: DATE_PID_RANDOM.cali"},
    {"outdir", RANKTAP_PATH, NULL, "A folder to put in front of the output's name"},
    {"time.exclusive", RANKTAP_BOOL, "true", "Columns of time less the children's"},
    {"time.variance", RANKTAP_BOOL, NULL, "A column of the variance of time across ranks"},
    {"region.count", RANKTAP_BOOL, "true", "Columns of calls"},
    {"node.order", RANKTAP_BOOL, "true", "A column of first-visit order"},
    {0}};

static const struct ranktap_option options_of_profile[] = {
    EACH_RANK_OPTIONS("region_profile"),
    {"time.inclusive", RANKTAP_BOOL, NULL, "A column of time with the children's"},
    {"node.order", RANKTAP_BOOL, "true", "A column of first-visit order"},
    {0}};

static const struct ranktap_option options_of_tree_report[] = {
    TEXT_REPORT_OPTIONS("stderr"),
    {"calc.inclusive", RANKTAP_BOOL, "true", "Accepted; inclusive times are always shown"},
    {"time.exclusive", RANKTAP_BOOL, NULL, "Columns of time less the children's"},
    {"order_by_time", RANKTAP_BOOL, NULL, "Sort siblings by time"},
    {"order_as_visited", RANKTAP_BOOL, NULL, "Sort siblings by first visit, as by default"},
    {0}};

static const struct ranktap_option options_of_mpi_report[] = {
    TEXT_REPORT_OPTIONS("stderr"),
    {"profile.mpi", RANKTAP_BOOL, "true", "Time each MPI call"},
    {0}};

static const struct config own_configs[] = {
    {.name = "spot", .help = "A .cali profile with statistics across ranks", .output = OUTPUT_STATISTICS, .options = options_of_spot},
    {.name = "runtime-profile", .other_name = "hatchet-region-profile", .help = "A profile with a record for each region and rank", .output = OUTPUT_EACH_RANK, .options = options_of_profile},
    {.name = "runtime-report", .help = "The region tree, as text", .output = OUTPUT_TREE_REPORT, .options = options_of_tree_report},
    {.name = "mpi-report", .help = "Time by MPI function, as text", .output = OUTPUT_MPI_REPORT, .options = options_of_mpi_report},
};

const struct ranktap_option catalogue_shared_options[] = {
    {"diagnose", RANKTAP_BOOL, NULL, "Record all that the report's findings can use. What this machine cannot serve is left out, and the report says so"},
    {"metadata", RANKTAP_TEXT, NULL, "metadata(k=v,...) adds to the run's metadata; file=F adds a JSON object, and keys=\"a.b,c\" selects from it"},
    {"adiak.import_categories", RANKTAP_TEXT, "2,3", "The Adiak categories that become metadata"},
    {"aggregate_across_ranks", RANKTAP_BOOL, "true", "If false, ranks exchange nothing and each writes a file"},
    {"include_regions", RANKTAP_NAMES, NULL, "Show only these: names, match(...), startswith(...) or regex(...)"},
    {"exclude_regions", RANKTAP_NAMES, NULL, "Hide these, written the same way"},
    {"include_branches", RANKTAP_NAMES, NULL, "Show only these and all beneath them"},
    {"level", RANKTAP_TEXT, NULL, "Hide regions below this level: 0 to 7, or phase (4); comm regions are 1"},
    {"main_thread_only", RANKTAP_BOOL, NULL, "Leave other threads out"},
    {"profile.mpi", RANKTAP_BOOL, NULL, "Time each MPI call, under the region that made it"},
    {"mpi.include", RANKTAP_NAMES, NULL, "Show only these MPI functions: \"MPI_Send,MPI_Recv\""},
    {"mpi.exclude", RANKTAP_NAMES, NULL, "Hide these MPI functions"},
    {"overhead", RANKTAP_TEXT, NULL, "The percentage of the run that ranktap may cost, with its sign. The times of the hottest calls and regions become estimates"},
    {"time.period", RANKTAP_COUNT, "1", "Above 1, estimate the times of all short, frequent MPI calls"},
    {"journal", RANKTAP_BOOL, "true", "Keep what is recorded in a file, so that it outlives the process"},
    {"journal.dir", RANKTAP_PATH, NULL, "The folder for journals. Default: RANKTAP_JOURNAL_DIR, else /dev/shm"},
    {"journal.limit", RANKTAP_COUNT, "256", "The most that one process records, in MiB, from 1 to 1024"},
    {"overwrite", RANKTAP_BOOL, NULL, "Replace an earlier profile or trace of the same name, and do not keep it as NAME.1"},
    {"flush.limit", RANKTAP_COUNT, "32", "Memory for making the profile, in MiB, on top of twice the journal's size. Past it the lightest regions are summed as (others); 0 means no limit"},
    {0}};

static const char *const caliper_names[] = {
    "alloc.stats", "async_events", "cross_query", "cuda.activities",
    "io.read.bandwidth", "io.write.bandwidth", "local_query",
    "loop.stats", "mem.bandwidth", "mem.pages", "mem.read.bandwidth", "mem.write.bandwidth", "memcpy",
    "openmp-report", "openmp.efficiency", "openmp.threads", "openmp.times", "papi.counters",
    "papi.topdown.all", "papi.topdown.toplevel", "perf.topdown.all", "perf.topdown.toplevel",
    "profile.hip", "rocm-activity-profile", "rocm-activity-report",
    "rocm.activities", "rocm.activity.stats", "rocm.alloc.stats", "rocm.counters", "rocm.gputime",
    "roctx", "show_regions", "show_thread_type", "show_threads",
    "timeseries.metrics", "topdown-counters.all", "topdown-counters.toplevel", "topdown.all",
    "topdown.toplevel", "trace.cuda", "trace.io", "trace.kokkos", "trace.openmp",
    "umpire.allocators", "umpire.filter", "umpire.totals",
    NULL};
/* clang-format on */

bool catalogue_is_caliper_name(const char *name) { return value_is_among(name, caliper_names); }

const struct config *catalogue_config(size_t index) {
    if (index < COUNT_OF(own_configs))
        return &own_configs[index];
    index -= COUNT_OF(own_configs);

    for (const struct mode_options *const *mode = catalogue_modes; *mode; mode++) {
        for (const struct config *config = (*mode)->configs; config && config->name; config++) {
            if (index-- == 0)
                return config;
        }
    }
    return NULL;
}

const struct config *catalogue_find_config(const char *name) {
    const struct config *config;
    for (size_t i = 0; (config = catalogue_config(i)); i++) {
        if (VALUE_IS_ONE_OF(name, config->name, config->other_name))
            break;
    }
    return config;
}

static bool takes_options_of(const struct config *config, const struct mode_options *mode) {
    return !mode->only_for_config || (config && strcmp(config->name, mode->only_for_config) == 0);
}

const struct ranktap_option *catalogue_visit_options(const struct config *config,
                                                     option_visitor *visit, const void *context) {
    const struct ranktap_option *found = config ? visit(config->options, context) : NULL;
    if (!found)
        found = visit(catalogue_shared_options, context);

    for (const struct mode_options *const *mode = catalogue_modes; !found && *mode; mode++) {
        if (takes_options_of(config, *mode))
            found = visit((*mode)->options, context);
    }
    return found;
}

const struct ranktap_option *catalogue_find_in_list(const struct ranktap_option *options,
                                                    const char *name) {
    for (; options && options->name; options++) {
        if (strcasecmp(options->name, name) == 0)
            return options;
    }
    return NULL;
}

static const struct ranktap_option *find_name(const struct ranktap_option *options,
                                              const void *name) {
    return catalogue_find_in_list(options, name);
}

const struct ranktap_option *catalogue_find_option(const struct config *config, const char *name) {
    return catalogue_visit_options(config, find_name, name);
}

const struct config *catalogue_config_with_option(const char *name) {
    const struct config *config;
    for (size_t i = 0; (config = catalogue_config(i)); i++) {
        if (catalogue_find_option(config, name))
            break;
    }
    return config;
}

const char *catalogue_diagnose_value(const char *name) {
    if (strcmp(name, "profile.mpi") == 0)
        return "true";

    for (const struct mode_options *const *mode = catalogue_modes; *mode; mode++) {
        for (const struct option_value *set = (*mode)->diagnose; set && set->name; set++) {
            if (strcmp(set->name, name) == 0)
                return set->value;
        }
    }
    return NULL;
}

static bool check_level(const char **value, struct error *error) {
    return VALUE_IS_ONE_OF(*value, "phase") || value_is_count(*value, 0, 7) ||
           error_set(error, "'%s' is not 0 to 7, or phase", *value);
}

static bool check_format(const char **value, struct error *error) {
    return VALUE_IS_ONE_OF(*value, "cali", "hatchet", "json", "json-split") ||
           error_set(error, "'%s' is not cali, hatchet, json or json-split", *value);
}

static bool check_journal_limit(const char **value, struct error *error) {
    return value_check_range(*value, 1, 1024, error);
}

static bool check_overhead(const char **value, struct error *error) {
    return value_millionths(*value) ||
           error_set(error, "'%s' is not a percentage from 0.1%% to 50%%, such as 1%%", *value);
}

static const struct option_rule own_rules[] = {
    {.name = "overhead", .check = check_overhead},
    {.name = "level", .check = check_level},
    {.name = "output.format", .check = check_format},
    {.name = "journal.limit", .check = check_journal_limit},
};

const struct option_rule *catalogue_rule(size_t index) {
    if (index < COUNT_OF(own_rules))
        return &own_rules[index];
    index -= COUNT_OF(own_rules);

    for (const struct mode_options *const *mode = catalogue_modes; *mode; mode++) {
        for (const struct option_rule *rule = (*mode)->rules; rule && rule->name; rule++) {
            if (index-- == 0)
                return rule;
        }
    }
    return NULL;
}

bool catalogue_check_value(const struct ranktap_option *option, const char **value,
                           struct error *error) {
    const struct option_rule *rule;
    for (size_t i = 0; (rule = catalogue_rule(i)); i++) {
        if (rule->check && strcmp(rule->name, option->name) == 0)
            return rule->check(value, error);
    }

    return value_check_type(option->type, value, error);
}
