/* The options and configs of sampling and call sites. */
#include "journal/format.h"
#include "modes/sampling/sample_report.h"
#include "modes/sampling/symbols_plugin.h"
#include "spec/spec.h"
#include "spec/values.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"sampling", RANKTAP_BOOL, NULL, "Sample every thread's call stack; times MPI calls too"},
    {"sample.frequency", RANKTAP_COUNT, "200", "Samples a second, from 1 to 10000"},
    {"sample.clock", RANKTAP_TEXT, "cpu", "cpu; wall, to sample threads that wait too; or mixed: wall for the thread that starts MPI, and cpu for the others"},
    {"callpath", RANKTAP_BOOL, "true", "Keep each sample's callers"},
    {"source.function", RANKTAP_BOOL, "true", "Tell sampled stacks apart by function"},
    {"source.module", RANKTAP_BOOL, "false", "Show each sampled function's program or library"},
    {"source.location", RANKTAP_BOOL, "false", "Tell sampled stacks apart by their last line"},
    {"mpi.callsites", RANKTAP_TEXT, NULL, "Time of MPI calls by calling line, and with comm.stats their bytes; =N keeps N frames, up to 16"},
    {0}};

#define SAMPLE_OPTIONS \
    {"sampling", RANKTAP_BOOL, "true", "Sample every thread's call stack"}, \
    {"callpath", RANKTAP_BOOL, NULL, "Show each sample's callers"}

static const struct ranktap_option report_options[] = {
    TEXT_REPORT_OPTIONS("stderr"),
    SAMPLE_OPTIONS,
    {0}};

static const struct ranktap_option profile_options[] = {
    EACH_RANK_OPTIONS("sample_profile"),
    SAMPLE_OPTIONS,
    {0}};
/* clang-format on */

static const struct config configs[] = {
    {.name = "sample-report",
     .help = "Sampled time by region and function, as text",
     .output = OUTPUT_MODE_REPORT,
     .options = report_options,
     .write_text = sample_report_write},
    {.name = "sample-profile",
     .other_name = "hatchet-sample-profile",
     .help = "A profile of sampled time for each region, function and rank",
     .output = OUTPUT_EACH_RANK,
     .options = profile_options,
     .has_own_time_columns = true},
    {0}};

static bool check_frequency(const char **value, struct error *error) {
    return value_check_range(*value, 1, 10000, error);
}

static bool check_clock(const char **value, struct error *error) {
    return VALUE_IS_ONE_OF(*value, "cpu", "wall", "mixed") ||
           error_set(error, "'%s' is not cpu, wall or mixed", *value);
}

static bool check_site_depth(const char **value, struct error *error) {
    if (VALUE_IS_ONE_OF(*value, "false", "f") || value_is_count(*value, 0, 0))
        *value = "0";
    else if (VALUE_IS_ONE_OF(*value, "true", "t"))
        *value = "1";

    return value_is_count(*value, 0, JOURNAL_SITE_DEPTH_LIMIT) ||
           error_set(error, "'%s' is not a number of frames up to %d", *value,
                     JOURNAL_SITE_DEPTH_LIMIT);
}

static bool is_sampled(const struct spec_channel *channel) {
    return spec_enabled(channel, "sampling");
}

static bool shows_samples(const struct spec_channel *channel) {
    return spec_leaves_profile(channel) || channel->config->write_text == sample_report_write;
}

static const struct option_rule rules[] = {
    {"sample.frequency", check_frequency, is_sampled, "add 'sampling'"},
    {"sample.clock", check_clock, is_sampled, "add 'sampling'"},
    {"sampling", NULL, shows_samples, "use spot or sample-report"},
    {"mpi.callsites", check_site_depth, spec_leaves_profile, "use spot"},
    {0}};

static const struct option_value diagnose[] = {
    {"sampling", "true"}, {"sample.clock", "mixed"}, {"mpi.callsites", "1"}, {0}};

const struct mode_options sampling_options = {
    .name = "sampling",
    .help = "Call stacks, and the lines that call MPI",
    .options = options,
    .rules = rules,
    .diagnose = diagnose,
    .configs = configs,
    .prepare_command = symbols_plugin_attach, /* For the journals of unfinished runs. */
};
