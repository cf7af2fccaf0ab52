/* The files mode: time, calls and bytes for each file. Nothing is wrapped until a config asks. */
#include "job/core/job_mode.h"
#include "modes/files/job/calls.h"
#include "modes/files/job/kernel_check.h"
#include "modes/files/job/mpi_io.h"
#include "modes/files/job/wrappers.h"

#include <stdlib.h>

struct files {
    struct kernel_check check;
    bool is_recording, run_began;
};

/* Returns the folder that files are named from. */
static const char *start_once(const struct ranktap_channel *channel) {
    static const char *folder;
    static bool has_wrappers;
    if (!folder) {
        folder = known_files_start();
        has_wrappers = wrappers_install();
        PUBLISH(mpi_file_listener, &mpi_io_listener);
    }

    if (!has_wrappers)
        warn_of_unserved(channel, "profile.io",
                         "profile.io sees only MPI-IO: the program is linked statically to libc");
    return folder;
}

static void count_unwritten(void *state) {
    const struct files *files = state;
    if (files->is_recording)
        calls_count_unwritten();
}

static bool files_open(const struct ranktap_host *host, struct ranktap_channel *channel,
                       void **state) {
    bool is_wanted = host->enabled(channel, "profile.io") && spec_leaves_profile(channel->spec);
    struct files *files = is_wanted ? calloc(1, sizeof *files) : NULL;
    if (!files)
        return false;

    /* MPI's frames tell its own calls from the program's. */
    host->profile_mpi(channel, true);
    host->before_flush(channel, count_unwritten);
    channel->names_code = true;

    record_declare(host, channel);
    host->fact(channel, FACT_FOLDER, start_once(channel));
    kernel_check_open(&files->check);
    *state = files;
    return true;
}

static void files_recording(void *state, bool on) {
    struct files *files = state;
    if (on)
        record_note_start();
    else
        count_unwritten(files);

    calls_change_recorders(on - files->is_recording);
    files->is_recording = on;
}

/* It asks for no ticks but the two that come as the run begins and ends. */
static uint64_t files_tick(void *state) {
    struct files *files = state;
    if (files->run_began && !runtime.in_run)
        kernel_check_end(&files->check);
    else if (!files->run_began)
        kernel_check_begin(&files->check);

    files->run_began = true;
    return UINT64_MAX;
}

static void files_flush(void *state, struct ranktap_channel *channel) {
    struct files *files = state;
    kernel_check_store(&files->check, channel);
}

static void files_close(void *state) {
    struct files *files = state;
    calls_change_recorders(-files->is_recording);
    kernel_check_close(&files->check);
    free(files);
}

static void files_thread_created(bool belongs_to_mpi) { calls_are_mpis_own = belongs_to_mpi; }

static const struct ranktap_mode files_mode = {.abi = RANKTAP_MODE_ABI,
                                               .name = "files",
                                               .open = files_open,
                                               .recording = files_recording,
                                               .tick = files_tick,
                                               .flush = files_flush,
                                               .close = files_close};

/* Before the mode that reads Python's frames, which looks at `names_code`. */
const struct job_mode files_job = {
    .order = 72,
    .mode = &files_mode,
    .time_parts = (const struct time_part[]){{PART_FILES, record_lead_ticks, false}, {0}},
    .thread_created = files_thread_created,
};
