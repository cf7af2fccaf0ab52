/* The mode that shows Python's frames. It measures nothing itself, but serves samples and sites. */
#include "job/core/ending.h"
#include "job/core/job_mode.h"
#include "job/core/runtime.h"
#include "modes/python/job/at_exit.h"
#include "modes/python/job/call_sites.h"
#include "modes/python/job/interpreter.h"
#include "modes/python/job/join.h"
#include "modes/python/job/script_clock.h"
#include "modes/python/job/state.h"
#include "os/unwind.h"

static const struct script_reader reader = {.join = python_join,
                                            .is_binding = python_is_binding,
                                            .find_site = python_find_site,
                                            .recall_site = python_recall_site,
                                            .position = python_position,
                                            .state = python_state};

/* Returns whether the process has a Python, readable or not. */
static bool look_for_python(const struct ranktap_channel *channel) {
    struct error reason, warning;
    if (script_reader)
        return true;

    enum python_search result = python_find(&reason);
    if (result == PYTHON_ABSENT)
        return false;
    if (result == PYTHON_FOUND && scripts_start("Python", &reader))
        return true;

    error_format(&warning, "the interpreter's functions are shown in place of Python's: %s",
                 result == PYTHON_FOUND ? "there is no memory for their names" : reason.text);
    warn_of_unserved(channel, "python", warning.text);
    return true;
}

/* The mode stays open only to look again, in a process that has no Python yet. */
static bool python_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                        void **state) {
    (void)state;
    bool has_stacks =
        channel->site_depth || channel->names_code || host->enabled(channel, "sampling");
    return UNWIND_WORKS && has_stacks && host->enabled(channel, "python") &&
           !look_for_python(channel);
}

static void python_mpi_start(void *state, struct ranktap_channel *channel, bool done) {
    (void)state;
    if (!done)
        look_for_python(channel);
}

static const struct ranktap_mode python_mode = {
    .abi = RANKTAP_MODE_ABI, .name = "python", .open = python_open, .mpi_start = python_mpi_start};

static void python_ranks_known(bool all_met) {
    (void)all_met;
    if (!script_reader)
        return;

    python_watch_exit();
    if (ending_is_watched())
        script_clock_watch();
}

/* After the mode that sets the channel's site_depth. */
const struct job_mode python_job = {
    .order = 75, .mode = &python_mode, .ranks_known = python_ranks_known};
