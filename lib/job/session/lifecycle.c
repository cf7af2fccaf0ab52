#include "job/session/lifecycle.h"

#include "base/clock.h"
#include "job/core/deferred.h"
#include "job/core/job.h"
#include "job/core/marks.h"
#include "job/core/runtime.h"
#include "job/process/fatal_signals.h"
#include "job/process/signal_stacks.h"
#include "job/process/stream_wrappers.h"
#include "job/session/channels.h"
#include "job/session/json_plugin.h"
#include "job/session/metadata.h"
#include "job/session/output.h"
#include "job/session/output_name.h"
#include "job/session/real_caliper.h"
#include "job/session/rescue.h"
#include "job/session/silence.h"
#include "os/loaded.h"
#include "os/loader_lock.h"
#include "os/stack_call.h"
#include "spec/parse.h"
#include "spec/registry.h"

#include <stdlib.h>

static struct {
    bool read;
    bool is_calipers_too; /* It is CALI_CONFIG, and no real Caliper was there. */
    char *text;
    const char *variable;
    struct spec spec;
} config = {.spec = {.modes = registry_modes}};

const char *lifecycle_config(void) { return config.text; }

void lifecycle_tell_problems(const struct spec *spec, const char *source,
                             const struct ranktap_channel *channel) {
    for (const char *refusal; (refusal = registry_take_refusal());)
        warn_for_job(channel, refusal);

    for (uint32_t i = 0; i < spec->problems.count; i++) {
        const struct spec_problem *problem = &spec->problems.items[i];
        struct error line;
        error_format(&line, "%s, position %zu: %s%s", source, problem->position, problem->text,
                     problem->fault == SPEC_SYNTAX ? ". The run is not profiled" : "");
        warn_for_job(channel, line.text);
    }
}

static void start_channels(void) {
    spec_parse(&config.spec, config.text);
    for (uint32_t i = 0; i < config.spec.channels.count; i++) {
        struct ranktap_channel *channel = channels_open(&config.spec.channels.items[i], true);
        if (!channel)
            continue;
        metadata_note_config(channel, config.text);
        lifecycle_tell_problems(&config.spec, config.variable, channel);
        channels_set_started(channel, true);
    }

    if (!config.spec.channels.count)
        lifecycle_tell_problems(&config.spec, config.variable, NULL);
}

static void start_channels_there(void *unused) {
    (void)unused;
    start_channels();
}

/* The first region may come on a small thread or a fiber, and loading plug-ins takes much stack. */
static void start_channels_on_own_stack(void) {
    enum { STACK_BYTES = 1 << 20 };
    char *stack = signal_stacks_allocate(STACK_BYTES);
    if (!stack) {
        start_channels();
        return;
    }

    stack_call(start_channels_there, NULL, stack + STACK_BYTES);
    signal_stacks_free(stack, STACK_BYTES);
}

static bool is_strict(void) {
    const char *value = getenv("RANKTAP_STRICT");
    return value && *value && !strchr("0fFnN", *value);
}

bool lifecycle_ready(void) {
    for (uint32_t i = 0; runtime_is_leader() && i < runtime.channels.count; i++)
        json_plugin_read_metadata(runtime.channels.items[i]);

    for (uint32_t i = 0; i < runtime.channels.count; i++)
        rescue_mark_start(runtime.channels.items[i]);

    if (!runtime_is_leader() && is_strict())
        return runtime_has_unprinted(); /* It may be the only rank that knows why the job stops. */
    return runtime_print_warnings(runtime_is_leader()) && is_strict();
}

void lifecycle_explain_stop(void) {
    runtime_print_warnings(true);
    message_print("RANKTAP_STRICT is set, so the job stops here");
    message_await_reader();
}

void lifecycle_give_up(bool speak) {
    if (speak)
        lifecycle_explain_stop();

    while (runtime.channels.count)
        channels_end(runtime.channels.items[0], true);

    if (runtime.has_journal)
        journal_remove(&runtime.journal);
    runtime.mpi_is_live = false; /* The exit that follows leaves nothing unfinished. */
}

void lifecycle_configure(void) {
    if (config.read)
        return;

    config.read = true;
    silence_explain_variables();

    const char *text = spec_from_environment(&config.variable);
    config.text = text ? strdup(real_caliper_own_config(text, config.variable)) : NULL;
    config.is_calipers_too =
        text && strcmp(config.variable, "CALI_CONFIG") == 0 && SHARED_LOAD(real_caliper_is_absent);

    runtime.config_is_starting = true;
    if (config.text)
        start_channels_on_own_stack();
    runtime.config_is_starting = false;

    if (thread_locals.thread->tree.current)
        deferred_adopt(thread_locals.thread);
    if (!runtime.has_journal)
        SHARED_STORE(runtime_epoch, EPOCH_IDLE);
    if (!config.text || runtime.mpi_is_live || job_ops.mpi_init_expected())
        return;

    /* No MPI_Init is in sight, so this is the start. */
    uint32_t rank, size;
    runtime_launcher_rank(&rank, &size);

    if (rank == 0 ? lifecycle_ready() : runtime_print_warnings(false) && is_strict()) {
        lifecycle_give_up(rank == 0);
        exit(EXIT_FAILURE);
    }
}

/* A constructor under dlopen may wait for the thread that it starts, which then could not load the
 * config's plug-ins at its first region. This thread can. */
void lifecycle_thread_starting(void) {
    struct guard guard;
    if (SHARED_LOAD(runtime_epoch) != EPOCH_UNCONFIGURED || !loader_lock_is_held() ||
        !loaded_any_imports("ranktap_cali_begin") || !runtime_enter(&guard))
        return;

    lifecycle_configure();
    runtime_leave(&guard);
}

bool lifecycle_wants_meeting(void) {
    /* A rank whose own string is broken still comes, and takes rank 0's. */
    bool wants = config.text && !config.spec.channels.count &&
                 !strcasestr(config.text, "aggregate_across_ranks");
    for (uint32_t i = 0; i < config.spec.channels.count; i++)
        wants |= spec_aggregates(&config.spec.channels.items[i]);
    return wants;
}

void lifecycle_set_rank(uint32_t rank, uint32_t size) {
    runtime.rank = rank;
    runtime.size = size;
    if (!runtime.has_journal)
        return;
    if (size > 1 && runtime.journal.header->run_id == origin_lone_run_id())
        runtime.journal.header->run_id = 0; /* Until the ranks have met. */
    if (size == 1)
        runtime.journal.header->run_id = origin_lone_run_id();

    runtime.journal.header->rank = 0; /* Never at or past the size, whenever we die. */
    PUBLISH(runtime.journal.header->size, size);
    PUBLISH(runtime.journal.header->rank, rank);
    journal_touch(&runtime.journal);
}

static void rename_outputs(void) {
    for (uint32_t i = 0; i < runtime.channels.count; i++)
        output_name_choose(runtime.channels.items[i]);
    rescue_prepare();
}

/* A preloaded copy of the library behind a linked one sees no call, which is no bypass. */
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
        if (job_ops.mpi_has_run()) { /* And ended, or the channel would have joined it. */
            runtime.phase = JOB_APART;
            metadata_default_integer("jobsize", PROFILE_UINT, size);
        } else if (job_ops.mpi_init_expected()) {
            return; /* MPI_Init will do the rest. */
        }
    }

    if (runtime.phase != JOB_NONE)
        lifecycle_set_rank(rank, size); /* The journal may be younger than the job. */
    if (runtime.mpi_is_live)
        rescue_start_heartbeat();

    if (rank == runtime.leader) {
        json_plugin_read_metadata(channel);
        rescue_mark_start(channel);
    }

    runtime_print_warnings(rank == runtime.leader);
}

static struct ranktap_channel *first_automatic(void) {
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (runtime.channels.items[i]->automatic)
            return runtime.channels.items[i];
    }
    return NULL;
}

void lifecycle_adopt(const char *text, const struct origin *origin, uint64_t run_id) {
    char *copy = strcmp(text, config.text) != 0 ? strdup(text) : NULL;
    *origin_get() = *origin;
    if (copy) {
        for (struct ranktap_channel *channel; (channel = first_automatic());)
            channels_end(channel, true);

        runtime_print_warnings(false);
        spec_free(&config.spec);
        free(config.text);
        config.text = copy;
        start_channels();

        struct error words;
        error_format(&words, "the config differed from rank %u's, which was used instead",
                     runtime.leader);
        warn_for_rank(NULL, words.text);
        lifecycle_set_rank(runtime.rank, runtime.size);
        rescue_start_heartbeat();
    }

    if (runtime.has_journal)
        runtime.journal.header->run_id = run_id;
    rename_outputs();
}

void lifecycle_lacks_ranks(const char *ranks) {
    struct error words;
    if (strpbrk(ranks, ",-"))
        error_format(&words, "ranks %s ran without ranktap or without its config, and are missing",
                     ranks);
    else
        error_format(&words, "rank %s ran without ranktap or without its config, and is missing",
                     ranks);

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (runtime.channels.items[i]->automatic)
            runtime_note(runtime.channels.items[i], "warning", "0", "0", words.text, NULL);
    }
}

void lifecycle_found_no_team(void) {
    for (uint32_t i = 0; i < runtime.channels.count; i++)
        runtime.channels.items[i]->works_apart = runtime.channels.items[i]->automatic;
    rename_outputs();
}

bool lifecycle_may_flush(void) {
    return SHARED_LOAD(runtime.has_manager) ||
           loaded_any_imports("ranktap_cali_ConfigManager_flush");
}

bool lifecycle_lacks_a_channel(void) {
    uint32_t opened = 0;
    for (uint32_t i = 0; i < runtime.channels.count; i++)
        opened += runtime.channels.items[i]->automatic;
    return opened < config.spec.channels.count;
}

void lifecycle_work_apart(uint32_t failed_rank) {
    struct error words;
    error_format(&words, "rank %u could not start profiling, so the others write their own parts",
                 failed_rank);
    warn_for_job(NULL, words.text);
    runtime.some_rank_failed = true;
}

void lifecycle_set_in_run(bool in_run) {
    if (runtime.in_run == in_run)
        return;
    if (in_run)
        epoch_become_lead();
    runtime.in_run = in_run;
    epoch_raise();
}

/* A Caliper that was loaded after the config was read will write CALI_CONFIG's outputs itself. */
static void leave_outputs_to_caliper(void) {
    if (!config.is_calipers_too || !real_caliper_look())
        return;

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        if (channel->automatic && channel->spec->config->output != OUTPUT_FOLDER)
            output_name_divert(channel, "ranktap.cali");
    }
    runtime_say_now(
        "the program has loaded Caliper, which keeps its own config and output; ranktap "
        "writes ranktap.cali");
}

/* All stop first, so that one's merge is not in the next one's times. */
static void write_automatic_channels(const char *when) {
    struct ranktap_thread *thread = thread_current();
    if (thread && first_automatic()) {
        frames_warn_of_open(thread, when);
        deferred_record_others(tree_node(&thread->tree, epoch_latest_root()));
    }

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        if (channel->automatic && thread)
            frames_finish_visits(thread, channel);
    }

    for (uint32_t i = 0; i < runtime.channels.count; i++)
        runtime.channels.items[i]->started &= !runtime.channels.items[i]->automatic;

    epoch_raise();
    leave_outputs_to_caliper();

    for (struct ranktap_channel *channel; (channel = first_automatic());) {
        bool saved = output_flush(channel);
        if (!saved)
            PUBLISH(runtime.journal.header->state, JOURNAL_FINALIZED);
        channels_end(channel, saved);
    }
}

/* What a program's own channels have not flushed by now, it did not want. */
static void release_journal(void) {
    if (!runtime.has_journal)
        return;

    rescue_stop_heartbeat();
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        channel->record->done = !channel->flush_failed;
        runtime.unsaved |= channel->flush_failed;
        if (!channel->flush_failed)
            rescue_let_go(channel);
    }

    rescue_prepare();
    if (runtime.unsaved)
        PUBLISH(runtime.journal.header->state, JOURNAL_FINALIZED);
    else
        journal_remove(&runtime.journal);
}

void lifecycle_job_ending(void) {
    lifecycle_set_in_run(false);
    write_automatic_channels("MPI_Finalize began");
    runtime.phase = JOB_APART;
    runtime.mpi_is_live = false;
    rescue_stop_heartbeat();

    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (!runtime.channels.items[i]->flushed)
            return; /* The program may yet flush it, and that may fail: the exit decides. */
    }

    release_journal();
}

static void warn_of_bypass(void) {
    uint32_t rank, size;
    runtime_launcher_rank(&rank, &size);
    lifecycle_set_rank(rank, size);
    warn_for_job(NULL, silence_reason_for_bypass());
    runtime_print_warnings(rank == 0);
}

void lifecycle_aborting(void) {
    struct guard guard;
    guard_enter(&guard);
    rescue_now(JOURNAL_ABORTED);
    guard_leave(&guard);
}

static void end_process(int status, void *unused) {
    const char *variable;
    struct guard guard;
    (void)status, (void)unused;
    fatal_signals_wait_if_dying();

    if ((!runtime.has_journal && !spec_from_environment(&variable)) || !runtime_enter(&guard))
        return;

    if (deferred_exist())
        lifecycle_configure();

    if (runtime.mpi_is_live && runtime.has_journal) {
        rescue_now(JOURNAL_EXITED);
    } else if (!runtime.mpi_is_live) {
        if (runtime.phase == JOB_NONE && !ranktap_other_copy_ran &&
            spec_from_environment(&variable) && job_ops.mpi_has_run())
            warn_of_bypass();
        else if (!config.read && !ranktap_other_copy_ran && !job_ops.mpi_init_expected())
            silence_explain_idle_exit();

        runtime_print_warnings(runtime_is_leader());
        if (runtime.has_journal)
            write_automatic_channels("the program ended");
        release_journal();
    }

    runtime_leave(&guard);
}

/* Runs after the program's exit handlers, but before its libraries' destructors. One of those may
 * yet call MPI_Finalize; a handler registered now runs after them all. */
__attribute__((destructor)) static void at_exit(void) {
    if (runtime.forked || !runtime.mpi_is_live || on_exit(end_process, NULL) != 0)
        end_process(0, NULL);
}

static void in_forked_child(void) {
    stream_wrappers_note_fork();
    if (!runtime.has_journal && runtime.phase == JOB_NONE && !runtime.mpi_is_live)
        return; /* Nothing has begun, so the child may yet be the program. */

    runtime.forked = true;
    runtime_epoch = EPOCH_IDLE;
    thread_forget();
    rescue_forget();
}

__attribute__((constructor)) static void at_load(void) {
    const char *variable;
    int saved_errno = errno;
    runtime.loaded_wall_ns = clock_wall_ns();
    stream_wrappers_note_both();
    pthread_atfork(NULL, NULL, in_forked_child);

    if (spec_from_environment(&variable)) {
        signal_stacks_want();
        job_ops.redirect_fortran_imports();
    }

    errno = saved_errno;
}
