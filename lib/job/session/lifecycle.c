#include "job/session/lifecycle.h"

#include "job/core/budget.h"
#include "job/core/ending.h"
#include "job/core/epoch.h"
#include "job/core/job.h"
#include "job/core/ticks.h"
#include "job/session/metadata.h"
#include "job/session/metadata_file.h"
#include "job/session/output_name.h"
#include "job/session/rescue.h"
#include "os/loaded.h"

void lifecycle_set_rank(uint32_t rank, uint32_t size) {
    runtime.rank = rank;
    runtime.size = size;
    if (!runtime.has_journal)
        return;

    struct journal_header *header = runtime.journal.header;
    if (size > 1 && header->run_id == origin_lone_run_id())
        header->run_id = 0; /* Until the ranks have met and agreed on one. */
    if (size == 1)
        header->run_id = origin_lone_run_id();

    /* In this order the rank is always below the size, wherever the process is killed. */
    header->rank = 0;
    PUBLISH(header->size, size);
    PUBLISH(header->rank, rank);
    journal_touch(&runtime.journal);
}

static void rename_outputs(void) {
    for (uint32_t i = 0; i < runtime.channels.count; i++)
        output_name_choose(runtime.channels.items[i]);
    rescue_prepare();
}

EXPORT bool ranktap_other_copy_ran;

static void tell_other_copy(void) {
    bool *theirs = loaded_next_symbol("ranktap_other_copy_ran", &runtime);
    if (theirs)
        *theirs = true;
}

void lifecycle_job_began(enum job_phase phase, const char *library) {
    tell_other_copy();
    runtime.phase = phase;
    runtime.mpi_is_live = true;

    metadata_default_integer("mpi.world.size", PROFILE_INT, runtime.size);
    metadata_default_integer("jobsize", PROFILE_UINT, runtime.size);
    metadata_default_text("mpi.library", library);

    rename_outputs();
    rescue_start_heartbeat();
}

void lifecycle_channel_opened(struct ranktap_channel *channel) {
    uint32_t rank = runtime.rank, size = runtime.size;
    if (runtime.phase == JOB_NONE) {
        runtime_launcher_rank(&rank, &size);
        if (job_ops.mpi_has_run()) {
            /* MPI has also ended: if it still ran, opening the channel would have set the phase. */
            runtime.phase = JOB_APART;
            metadata_default_integer("jobsize", PROFILE_UINT, size);
        } else if (job_ops.mpi_init_expected()) {
            return; /* MPI_Init will do the rest. */
        }
    }

    if (runtime.phase != JOB_NONE)
        lifecycle_set_rank(rank, size); /* The journal may have been opened after MPI_Init. */
    if (runtime.mpi_is_live)
        rescue_start_heartbeat();

    if (rank == runtime.leader) {
        metadata_file_read_all(channel);
        rescue_mark_start(channel);
    }

    runtime_print_warnings(rank == runtime.leader);
}

void lifecycle_adopt(const char *text, const struct origin *origin, uint64_t run_id) {
    *origin_get() = *origin;

    if (lifecycle_replace_config(text)) {
        struct error warning;
        error_format(&warning, "the config differed from rank %u's, which was used instead",
                     runtime.leader);
        warn_for_rank(NULL, warning.text);

        lifecycle_set_rank(runtime.rank, runtime.size);
        rescue_start_heartbeat();
    }

    if (runtime.has_journal)
        runtime.journal.header->run_id = run_id;
    rename_outputs();
}

void lifecycle_lacks_ranks(const char *ranks) {
    struct error warning;
    if (strpbrk(ranks, ",-"))
        error_format(&warning,
                     "ranks %s ran without ranktap or without its config, and are missing", ranks);
    else
        error_format(&warning, "rank %s ran without ranktap or without its config, and is missing",
                     ranks);

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (runtime.channels.items[i]->automatic)
            runtime_note(runtime.channels.items[i], "warning", "0", "0", warning.text, NULL);
    }
}

void lifecycle_found_no_participants(void) {
    for (uint32_t i = 0; i < runtime.channels.count; i++)
        runtime.channels.items[i]->works_apart = runtime.channels.items[i]->automatic;
    rename_outputs();
}

bool lifecycle_may_flush(void) {
    return SHARED_LOAD(runtime.has_manager) ||
           loaded_any_imports("ranktap_cali_ConfigManager_flush") ||
           loaded_any_imports("ranktap_manager_flush_channel");
}

void lifecycle_work_apart(uint32_t failed_rank) {
    struct error warning;
    error_format(&warning, "rank %u could not start profiling, so the others write their own parts",
                 failed_rank);
    warn_for_job(NULL, warning.text);
    runtime.some_rank_failed = true;
}

void lifecycle_set_in_run(bool in_run) {
    if (runtime.in_run == in_run)
        return;

    if (in_run) {
        epoch_become_lead();
        ticks_start();
    }

    runtime.in_run = in_run;
    epoch_raise();
    if (!in_run)
        ticks_stop();
}

void lifecycle_release_journal(void) {
    if (!runtime.has_journal)
        return;

    rescue_stop_heartbeat();
    budget_stop();

    /* A channel that the program has not flushed by now is dropped, and not kept for recovery. */
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        channel->record->done = !channel->flush_failed;
        runtime.unsaved |= channel->flush_failed;
        if (!channel->flush_failed)
            rescue_clean_up(channel);
    }

    rescue_prepare();
    if (runtime.unsaved)
        PUBLISH(runtime.journal.header->state, JOURNAL_FINALIZED);
    else
        journal_remove(&runtime.journal);
}

void lifecycle_job_ending(void) {
    lifecycle_set_in_run(false);
    lifecycle_write_outputs("MPI_Finalize began");

    runtime.phase = JOB_APART;
    runtime.mpi_is_live = false;
    rescue_stop_heartbeat();
    budget_stop();

    /* The program may yet flush a channel, and that may fail. The journal then stays until the
     * exit. */
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (!runtime.channels.items[i]->flushed)
            return;
    }

    lifecycle_release_journal();
}

void lifecycle_aborting(int code) {
    struct guard guard;
    guard_enter(&guard);
    ending_by_call(ENDING_ABORT, code);
    rescue_now(JOURNAL_ABORTED);
    guard_leave(&guard);
}
