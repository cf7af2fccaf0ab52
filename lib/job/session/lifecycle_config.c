#include "job/session/lifecycle_config.h"

#include "job/core/deferred.h"
#include "job/core/job.h"
#include "job/core/marks.h"
#include "job/process/signal_stacks.h"
#include "job/session/channels.h"
#include "job/session/metadata.h"
#include "job/session/metadata_file.h"
#include "job/session/output.h"
#include "job/session/output_name.h"
#include "job/session/real_caliper.h"
#include "job/session/rescue.h"
#include "os/loaded.h"
#include "os/loader_lock.h"
#include "os/stack_call.h"
#include "spec/environment.h"
#include "spec/parse.h"
#include "spec/registry.h"

#include <stdlib.h>

static struct {
    bool read;
    bool is_calipers_too; /* It is CALI_CONFIG, which a Caliper that is loaded later also reads. */
    char *text;
    const char *variable;
    struct spec spec;
} config = {.spec = {.modes = registry_modes}};

const char *lifecycle_config(void) { return config.text; }

bool lifecycle_config_was_read(void) { return config.read; }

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

static void start_channels_callback(void *unused) {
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

    stack_call(start_channels_callback, NULL, stack + STACK_BYTES);
    signal_stacks_free(stack, STACK_BYTES);
}

static bool is_strict(void) {
    const char *value = getenv("RANKTAP_STRICT");
    return value && *value && !strchr("0fFnN", *value);
}

bool lifecycle_ready(void) {
    for (uint32_t i = 0; runtime_is_leader() && i < runtime.channels.count; i++)
        metadata_file_read_all(runtime.channels.items[i]);

    for (uint32_t i = 0; i < runtime.channels.count; i++)
        rescue_mark_start(runtime.channels.items[i]);

    /* The warnings are kept, because this may be the only rank that knows why the job stops. */
    if (!runtime_is_leader() && is_strict())
        return runtime_has_unprinted();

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

    /* So that the exit which follows does not count as an unfinished run. */
    runtime.mpi_is_live = false;
}

/* Makes the checks that MPI_Init would have made, in a program that is not expected to call it. */
static void check_start_without_mpi(void) {
    uint32_t rank, size;
    runtime_launcher_rank(&rank, &size);

    bool must_stop = rank == 0 ? lifecycle_ready() : runtime_print_warnings(false) && is_strict();
    if (must_stop) {
        lifecycle_give_up(rank == 0);
        exit(EXIT_FAILURE);
    }
}

/* The caller frees the string. NULL if there is nothing to run. */
static char *read_environment(void) {
    struct text wanted = {0}, remark = {0};
    environment_add_config(&wanted, &remark);

    /* `ranktap run` gave no default, since it saw a variable that has now led to nothing. */
    if (!wanted.length && getenv(SPEC_RUN_PID))
        text_add(&wanted, SPEC_DEFAULT);

    /* Beside the real Caliper, its variables are its own to serve. */
    if (remark.length && !real_caliper_is_present())
        runtime_say_now(text_string(&remark));

    char *text = NULL;
    if (wanted.length)
        text = strdup(real_caliper_own_config(text_string(&wanted), config.variable));

    text_free(&wanted);
    text_free(&remark);
    return text;
}

void lifecycle_configure(void) {
    if (config.read)
        return;

    config.read = true;
    config.text = spec_from_environment(&config.variable) ? read_environment() : NULL;
    config.is_calipers_too =
        config.text && has_prefix(config.variable, "CALI_") && SHARED_LOAD(real_caliper_is_absent);

    runtime.config_is_starting = true;
    if (config.text)
        start_channels_on_own_stack();
    runtime.config_is_starting = false;

    if (thread_locals.thread->tree.current)
        deferred_adopt(thread_locals.thread);
    if (!runtime.has_journal)
        SHARED_STORE(runtime_epoch, EPOCH_IDLE);

    if (config.text && !runtime.mpi_is_live && !job_ops.mpi_init_expected())
        check_start_without_mpi();
}

/* A constructor that dlopen runs holds the loader's lock, and may wait for the thread that it
 * starts. That thread could not load the config's plug-ins at its first region, so they are loaded
 * now. */
void lifecycle_thread_starting(void) {
    struct guard guard;
    if (SHARED_LOAD(runtime_epoch) != EPOCH_UNCONFIGURED || !loader_lock_is_held() ||
        !loaded_any_imports("ranktap_cali_begin") || !runtime_enter(&guard))
        return;

    lifecycle_configure();
    runtime_leave(&guard);
}

bool lifecycle_wants_meeting(void) {
    /* A rank whose own config gave no channel still meets the others, and takes rank 0's config. */
    bool wants = config.text && !config.spec.channels.count &&
                 !strcasestr(config.text, "aggregate_across_ranks");

    for (uint32_t i = 0; i < config.spec.channels.count; i++)
        wants |= spec_aggregates(&config.spec.channels.items[i]);
    return wants;
}

bool lifecycle_lacks_a_channel(void) {
    uint32_t opened = 0;
    for (uint32_t i = 0; i < runtime.channels.count; i++)
        opened += runtime.channels.items[i]->automatic;
    return opened < config.spec.channels.count;
}

static struct ranktap_channel *first_automatic(void) {
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (runtime.channels.items[i]->automatic)
            return runtime.channels.items[i];
    }
    return NULL;
}

bool lifecycle_replace_config(const char *text) {
    char *copy = strcmp(text, config.text) != 0 ? strdup(text) : NULL;
    if (!copy)
        return false;

    for (struct ranktap_channel *channel; (channel = first_automatic());)
        channels_end(channel, true);

    runtime_print_warnings(false); /* Drops those about the old config. */
    spec_free(&config.spec);
    free(config.text);

    config.text = copy;
    start_channels();
    return true;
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

void lifecycle_write_outputs(const char *when) {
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

    /* All stop before any is written, so that no profile includes the time of another's merge. */
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (runtime.channels.items[i]->automatic)
            runtime.channels.items[i]->started = false;
    }
    epoch_raise();

    leave_outputs_to_caliper();

    for (struct ranktap_channel *channel; (channel = first_automatic());) {
        bool saved = output_flush(channel);
        if (!saved)
            PUBLISH(runtime.journal.header->state, JOURNAL_FINALIZED);
        channels_end(channel, saved);
    }
}
