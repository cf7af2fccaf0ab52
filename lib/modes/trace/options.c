/* The trace config. */
#include "spec/mode_options.h"
#include "spec/values.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"output", RANKTAP_PATH, "ranktap-trace", "The folder. An earlier trace in it is kept in NAME.1, NAME.2 and so on"},
    {"outdir", RANKTAP_PATH, NULL, "A folder to put in front of the output's name"},
    {"trace.limit", RANKTAP_COUNT, "4096", "The most that one rank writes, in MiB; 0 means no limit"},
    {"trace.buffer", RANKTAP_COUNT, "8", "Memory for each thread's events, in MiB, from 1 to 1024"},
    {"trace.mpi", RANKTAP_BOOL, "true", "Accepted; MPI is always traced"},
    {0}};
/* clang-format on */

static const struct config configs[] = {
    {.name = "trace",
     .other_name = "event-trace",
     .help = "An OTF2 trace of regions, MPI calls and messages, on one clock",
     .output = OUTPUT_FOLDER,
     .options = options},
    {0}};

static bool check_buffer(const char **value, struct error *error) {
    return value_check_range(*value, 1, 1024, error);
}

static const struct option_rule rules[] = {{.name = "trace.buffer", .check = check_buffer}, {0}};

const struct mode_options trace_options = {
    .name = "trace",
    .rules = rules,
    .configs = configs,
};
