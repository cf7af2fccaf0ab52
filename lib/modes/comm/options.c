/* The options of the comm mode. */
#include "spec/mode_options.h"

/* clang-format off */
static const struct ranktap_option options[] = {
    {"comm.stats", RANKTAP_BOOL, NULL, "Messages, bytes, sizes and peers by region and MPI function, and the rank-to-rank matrix"},
    {"mpi.message.count", RANKTAP_BOOL, NULL, "The same measurements, with Caliper's columns of message counts"},
    {"mpi.message.size", RANKTAP_BOOL, NULL, "The same measurements, with Caliper's columns of message sizes"},
    {0}};
/* clang-format on */

static const struct option_value diagnose[] = {{"comm.stats", "true"}, {0}};

const struct mode_options comm_options = {
    .name = "comm",
    .help = "What MPI calls move",
    .options = options,
    .diagnose = diagnose,
};
