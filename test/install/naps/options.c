/* A built-in mode that times calls of usleep. test_mode_folders.py copies it into lib/modes. */
#include "spec/mode_options.h"

static const struct ranktap_option options[] = {{"naps", RANKTAP_BOOL, NULL, "Time usleep"}, {0}};

const struct mode_options naps_options = {.name = "naps", .help = "Sleeps", .options = options};
