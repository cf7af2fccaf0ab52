#include "spec/catalogue.h"

#include "base/filter.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* clang-format off */
#define TEXT_REPORT_OPTIONS(stream) \
    {"output", RANKTAP_TEXT, stream, "stdout, stderr or a path"}, \
    {"output.append", RANKTAP_BOOL, "true", "Add to the output file, and do not replace it"}, \
    {"max_column_width", RANKTAP_COUNT, NULL, "Cut names to this width"}, \
    {"print.metadata", RANKTAP_BOOL, NULL, "Print the run's metadata first"}

#define LOOP_OPTIONS(prefix) \
    {"timeseries.maxrows", RANKTAP_COUNT, "20", "The most rows for a loop; 0 means the limit, 4096"}, \
    {prefix "iteration_interval", RANKTAP_COUNT, NULL, "Iterations in a row, doubled until the rows fit; replaces the time interval"}, \
    {prefix "time_interval", RANKTAP_SECONDS, "0.5", "The least time that a row covers"}, \
    {prefix "target_loops", RANKTAP_TEXT, NULL, "The loops to follow, written like include_regions. Default: the outermost"}

static const struct ranktap_option spot_options[] = {
    {"output", RANKTAP_TEXT, NULL, "stdout, stderr or a path; %name% stands for a piece of metadata or an environment variable. Default: DATE_PID_RANDOM.cali"},
    {"outdir", RANKTAP_TEXT, NULL, "A folder to put in front of the output's name"},
    {"time.exclusive", RANKTAP_BOOL, "true", "Columns of time less the children's"},
    {"time.variance", RANKTAP_BOOL, NULL, "A column of the variance of time across ranks"},
    {"region.count", RANKTAP_BOOL, "true", "Columns of calls"},
    {"node.order", RANKTAP_BOOL, "true", "A column of first-visit order"},
    {"timeseries", RANKTAP_BOOL, NULL, "Records of the progress of marked loops"},
    LOOP_OPTIONS("timeseries."),
    {0}};

static const struct ranktap_option profile_options[] = {
    {"output", RANKTAP_TEXT, "region_profile", "stdout, stderr or a path, to which .cali or .json is added"},
    {"output.format", RANKTAP_TEXT, "cali", "cali, json, json-split, or hatchet: json-split if the output ends in .json, else cali"},
    {"use.mpi", RANKTAP_BOOL, "true", "The same as aggregate_across_ranks"},
    {"time.inclusive", RANKTAP_BOOL, NULL, "A column of time with the children's"},
    {"node.order", RANKTAP_BOOL, "true", "A column of first-visit order"},
    {0}};

static const struct ranktap_option tree_report_options[] = {
    TEXT_REPORT_OPTIONS("stderr"),
    {"calc.inclusive", RANKTAP_BOOL, "true", "Accepted; inclusive times are always shown"},
    {"time.exclusive", RANKTAP_BOOL, NULL, "Columns of time less the children's"},
    {"order_by_time", RANKTAP_BOOL, NULL, "Sort siblings by time"},
    {"order_as_visited", RANKTAP_BOOL, NULL, "Sort siblings by first visit, as by default"},
    {0}};

static const struct ranktap_option mpi_report_options[] = {
    TEXT_REPORT_OPTIONS("stderr"),
    {"profile.mpi", RANKTAP_BOOL, "true", "Time each MPI call"},
    {0}};

static const struct ranktap_option loop_report_options[] = {
    TEXT_REPORT_OPTIONS("stdout"),
    {"summary", RANKTAP_BOOL, "true", "A table with a row for each loop"},
    {"timeseries", RANKTAP_BOOL, "true", "A table for each loop, with rows of iterations"},
    LOOP_OPTIONS(""),
    {0}};

#define CUDA_ACTIVITY_OPTIONS \
    {"profile.cuda", RANKTAP_BOOL, "true", "CUDA runtime calls become regions"}, \
    {"cuda.gputime", RANKTAP_BOOL, "true", "The GPU time that each region launched"}

static const struct ranktap_option cuda_report_options[] = {
    TEXT_REPORT_OPTIONS("stderr"),
    CUDA_ACTIVITY_OPTIONS,
    {0}};

static const struct ranktap_option cuda_profile_options[] = {
    {"output", RANKTAP_TEXT, "cuda_profile", "stdout, stderr or a path, to which .cali or .json is added"},
    {"output.format", RANKTAP_TEXT, "cali", "As for runtime-profile"},
    {"use.mpi", RANKTAP_BOOL, "true", "The same as aggregate_across_ranks"},
    {"node.order", RANKTAP_BOOL, "true", "A column of first-visit order"},
    {"show_kernels", RANKTAP_BOOL, "true", "Each kernel is a leaf under the call that launched it"},
    CUDA_ACTIVITY_OPTIONS,
    {0}};

static const struct ranktap_option nvtx_options[] = {
    {"aggregate_across_ranks", RANKTAP_BOOL, "false", "There is nothing to merge"},
    {0}};

static const struct ranktap_option trace_options[] = {
    {"output", RANKTAP_TEXT, "ranktap-trace", "The folder. An earlier trace in it is kept in NAME.1, NAME.2 and so on"},
    {"outdir", RANKTAP_TEXT, NULL, "A folder to put in front of the output's name"},
    {"trace.limit", RANKTAP_COUNT, "4096", "The most that one rank writes, in MiB; 0 means no limit"},
    {"trace.buffer", RANKTAP_COUNT, "8", "Memory for each thread's events, in MiB, from 1 to 1024"},
    {"trace.mpi", RANKTAP_BOOL, "true", "Accepted; MPI is always traced"},
    {0}};

#define SAMPLE_OPTIONS \
    {"sampling", RANKTAP_BOOL, "true", "Sample every thread's call stack"}, \
    {"callpath", RANKTAP_BOOL, NULL, "Show each sample's callers"}

static const struct ranktap_option sample_report_options[] = {
    TEXT_REPORT_OPTIONS("stderr"),
    SAMPLE_OPTIONS,
    {0}};

static const struct ranktap_option sample_profile_options[] = {
    {"output", RANKTAP_TEXT, "sample_profile", "stdout, stderr or a path, to which .cali or .json is added"},
    {"output.format", RANKTAP_TEXT, "cali", "As for runtime-profile"},
    {"use.mpi", RANKTAP_BOOL, "true", "The same as aggregate_across_ranks"},
    SAMPLE_OPTIONS,
    {0}};

const struct config catalogue_configs[] = {
    {"spot", NULL, "A .cali profile with statistics across ranks", OUTPUT_STATISTICS, spot_options},
    {"runtime-profile", "hatchet-region-profile", "A profile with a record for each region and rank", OUTPUT_EACH_RANK, profile_options},
    {"runtime-report", NULL, "The region tree, as text", OUTPUT_TREE_REPORT, tree_report_options},
    {"mpi-report", NULL, "Time by MPI function, as text", OUTPUT_MPI_REPORT, mpi_report_options},
    {"loop-report", NULL, "The progress of marked loops, as text", OUTPUT_LOOP_REPORT, loop_report_options},
    {"trace", "event-trace", "An OTF2 trace of regions, MPI calls and messages, on one clock", OUTPUT_TRACE, trace_options},
    {"sample-report", NULL, "Sampled time by region and function, as text", OUTPUT_SAMPLE_REPORT, sample_report_options},
    {"sample-profile", "hatchet-sample-profile", "A profile of sampled time for each region, function and rank", OUTPUT_EACH_RANK, sample_profile_options},
    {"cuda-activity-report", NULL, "The region tree with GPU times, as text", OUTPUT_TREE_REPORT, cuda_report_options},
    {"cuda-activity-profile", NULL, "A profile with GPU times for each region, kernel and rank", OUTPUT_EACH_RANK, cuda_profile_options},
    {"nvtx", "nvprof", "Nothing is written: regions become NVTX ranges, for Nsight", OUTPUT_NONE, nvtx_options},
    {0}};

const struct ranktap_option catalogue_shared_options[] = {
    {"metadata", RANKTAP_TEXT, NULL, "metadata(k=v,...) adds to the run's metadata; file=F adds a JSON object, and keys=\"a.b,c\" selects from it"},
    {"adiak.import_categories", RANKTAP_TEXT, "2,3", "The Adiak categories that become metadata"},
    {"aggregate_across_ranks", RANKTAP_BOOL, "true", "If false, ranks exchange nothing and each writes a file"},
    {"include_regions", RANKTAP_TEXT, NULL, "Show only these: names, match(...), startswith(...) or regex(...)"},
    {"exclude_regions", RANKTAP_TEXT, NULL, "Hide these, written the same way"},
    {"include_branches", RANKTAP_TEXT, NULL, "Show only these and all beneath them"},
    {"level", RANKTAP_TEXT, NULL, "Hide regions below this level: 0 to 7, or phase (4); comm regions are 1"},
    {"main_thread_only", RANKTAP_BOOL, NULL, "Leave other threads out"},
    {"placement", RANKTAP_BOOL, "true", "Record the CPUs that ranks and threads are bound to, in profiles; needs the placement plug-in"},
    {"profile.cuda", RANKTAP_BOOL, NULL, "CUDA runtime calls become regions; this and the next three need the cuda plug-in"},
    {"cuda.gputime", RANKTAP_BOOL, NULL, "The GPU time of the kernels and copies that each region launched"},
    {"cuda.memcpy", RANKTAP_BOOL, NULL, "The bytes that each region copied to and from the GPU"},
    {"show_kernels", RANKTAP_BOOL, NULL, "With either of those two, each kernel is a leaf under the place that launched it"},
    {"journal", RANKTAP_BOOL, "true", "Keep what is recorded in a file, so that it outlives the process"},
    {"journal.dir", RANKTAP_TEXT, NULL, "The folder for journals. Default: RANKTAP_JOURNAL_DIR, else /dev/shm"},
    {"journal.limit", RANKTAP_COUNT, "256", "The most that one process records, in MiB, from 1 to 1024"},
    {"overwrite", RANKTAP_BOOL, NULL, "Replace an earlier profile or trace of the same name, and do not keep it as NAME.1"},
    {"flush.limit", RANKTAP_COUNT, "32", "Memory for making the profile, in MiB, on top of twice the journal's size. Past it the lightest regions are summed as (others); 0 means no limit"},
    {0}};

static const char *const caliper_names[] = {
    "alloc.stats", "async_events", "cross_query", "cuda.activities",
    "io.read.bandwidth", "io.write.bandwidth", "load", "local_query",
    "loop.stats", "mem.bandwidth", "mem.pages", "mem.read.bandwidth", "mem.write.bandwidth", "memcpy",
    "openmp-report", "openmp.efficiency", "openmp.threads", "openmp.times", "papi.counters",
    "papi.topdown.all", "papi.topdown.toplevel", "perf.topdown.all", "perf.topdown.toplevel",
    "profile.hip", "profile.kokkos", "rocm-activity-profile", "rocm-activity-report",
    "rocm.activities", "rocm.activity.stats", "rocm.alloc.stats", "rocm.counters", "rocm.gputime",
    "roctx", "show_regions", "show_thread_type", "show_threads",
    "timeseries.metrics", "topdown-counters.all", "topdown-counters.toplevel", "topdown.all",
    "topdown.toplevel", "trace.cuda", "trace.io", "trace.kokkos", "trace.openmp",
    "umpire.allocators", "umpire.filter", "umpire.totals",
    NULL};
/* clang-format on */

static bool is_among(const char *word, const char *const *words) {
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

#define IS_ONE_OF(word, ...) is_among(word, (const char *const[]){__VA_ARGS__, NULL})

bool catalogue_is_caliper_name(const char *name) { return is_among(name, caliper_names); }

bool catalogue_is_path(const char *name) {
    return IS_ONE_OF(name, "output", "outdir", "journal.dir", "topdown.recipe");
}

bool catalogue_is_filter(const char *name) {
    return IS_ONE_OF(name, "include_regions", "exclude_regions", "include_branches", "mpi.include",
                     "mpi.exclude", "target_loops", "timeseries.target_loops");
}

const struct config *catalogue_find_config(const char *name) {
    for (const struct config *config = catalogue_configs; config->name; config++) {
        if (IS_ONE_OF(name, config->name, config->other_name))
            return config;
    }
    return NULL;
}

const struct ranktap_option *catalogue_find_option(const struct ranktap_option *options,
                                                   const char *name) {
    for (; options && options->name; options++) {
        if (strcasecmp(options->name, name) == 0)
            return options;
    }
    return NULL;
}

static bool is_count(const char *value, unsigned long least, unsigned long most) {
    unsigned long count = strtoul(value, NULL, 10);
    return *value && !value[strspn(value, "0123456789")] && count >= least && count <= most;
}

static bool check_bool(const char **value, struct error *error) {
    if (IS_ONE_OF(*value, "false", "f") || is_count(*value, 0, 0))
        *value = "false";
    else if (IS_ONE_OF(*value, "true", "t") || is_count(*value, 1, ULONG_MAX))
        *value = "true";
    else
        return error_set(error, "'%s' is neither true nor false", *value);

    return true;
}

static bool check_text(const char *name, const char *value, struct error *error) {
    if (strcmp(name, "level") == 0 && !IS_ONE_OF(value, "phase") && !is_count(value, 0, 7))
        return error_set(error, "'%s' is not 0 to 7, or phase", value);

    if (strcmp(name, "output.format") == 0 &&
        !IS_ONE_OF(value, "cali", "hatchet", "json", "json-split"))
        return error_set(error, "'%s' is not cali, hatchet, json or json-split", value);

    if (strcmp(name, "sample.clock") == 0 && !IS_ONE_OF(value, "cpu", "wall"))
        return error_set(error, "'%s' is neither cpu nor wall", value);

    if (IS_ONE_OF(name, "output", "outdir", "journal.dir") &&
        (!*value || strlen(value) >= PATH_MAX / 2))
        return error_set(error, "a path needs 1 to %d bytes", PATH_MAX / 2 - 1);

    struct filter filter = {0};
    bool valid = !catalogue_is_filter(name) || filter_parse(&filter, value, error);
    filter_free(&filter);
    return valid;
}

static bool check_site_depth(const char **value, struct error *error) {
    if (IS_ONE_OF(*value, "false", "f") || is_count(*value, 0, 0))
        *value = "0";
    else if (IS_ONE_OF(*value, "true", "t"))
        *value = "1";

    return is_count(*value, 0, CATALOGUE_SITE_DEPTH_LIMIT) ||
           error_set(error, "'%s' is not a number of frames up to %d", *value,
                     CATALOGUE_SITE_DEPTH_LIMIT);
}

uint32_t catalogue_site_depth(const char *value) {
    return value ? (uint32_t)strtoul(value, NULL, 10) : 0;
}

bool catalogue_check_value(const struct ranktap_option *option, const char **value,
                           struct error *error) {
    char *end;
    if (option->type == RANKTAP_BOOL)
        return check_bool(value, error);
    if (strcmp(option->name, "mpi.callsites") == 0)
        return check_site_depth(value, error);
    if (strcmp(option->name, "sample.frequency") == 0)
        return is_count(*value, 1, 10000) || error_set(error, "'%s' is not 1 to 10000", *value);

    if (option->type == RANKTAP_TEXT)
        return check_text(option->name, *value, error);
    if (IS_ONE_OF(option->name, "journal.limit", "trace.buffer"))
        return is_count(*value, 1, 1024) || error_set(error, "'%s' is not 1 to 1024", *value);

    if (option->type == RANKTAP_COUNT)
        return is_count(*value, 0, INT_MAX) ||
               error_set(error, "'%s' is not a whole number up to %d", *value, INT_MAX);

    double seconds = strtod(*value, &end);
    return (end != *value && !*end && seconds >= 0 && seconds < 1e9) ||
           error_set(error, "'%s' is not a number of seconds", *value);
}
