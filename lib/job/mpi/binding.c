#include "job/mpi/binding.h"

#include "base/filter.h"
#include "base/nearest.h"
#include "job/backends/backends.h"
#include "job/backends/unserved.h"
#include "job/mpi/call.h"
#include "job/mpi/records.h"
#include "job/mpi/redirect.h"
#include "job/mpi/routes.h"
#include "job/mpi/sites.h"
#include "job/mpi/startup.h"
#include "job/mpi/targets.h"
#include "job/mpi/traced.h"
#include "job/session/lifecycle.h"

/* A program that only asks whether MPI is running must not have it loaded. */
static int answer_no(int *flag) {
    *flag = 0;
    return MPI_SUCCESS;
}

static void warn_of_foreign_mpi(void) {
    const char *variable;
    uint32_t rank, size;
    runtime_launcher_rank(&rank, &size);

    if (rank == 0 && spec_from_environment(&variable) && runtime_first_mention(library_path()))
        unserved_explain(library_path());
}

static void notice_channel(const struct ranktap_channel *opened);

/* Channels that opened before MPI was loaded have told the likeliest back end, which may be
 * another. */
static void notice_earlier_channels(const struct ranktap_channel *but) {
    static bool has_noticed;
    if (has_noticed)
        return;

    has_noticed = true;
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        if (runtime.channels.items[i] != but)
            notice_channel(runtime.channels.items[i]);
    }
}

/* Python loads MPI after us and asks whether it runs. Its next call may be one that we do not
 * export. */
static void redirect_if_asked_for(void) {
    static bool is_done;
    const char *variable;
    if (!is_done && spec_from_environment(&variable))
        redirect_fortran_imports();
    is_done = true;
}

static any_function first_call(enum mpi_function function) {
    bool only_asks = function == FUNCTION_Finalized;
    struct guard guard;

    guard_enter(&guard);
    enum library_state state = library_find(!only_asks); /* Before the lock: it may load MPI. */
    guard_leave(&guard);

    /* A tool was led to this back end before MPI came, and another has been chosen since. */
    if (state == LIBRARY_ABSENT && backends_current() != &this_backend)
        return route_ends[ROUTE_AHEAD][function];

    bool locked = runtime_enter(&guard);
    if (locked && state == LIBRARY_READY)
        notice_earlier_channels(NULL);
    if (locked && state == LIBRARY_READY && !only_asks)
        lifecycle_configure();
    if (locked && state == LIBRARY_READY && only_asks)
        redirect_if_asked_for();
    if (locked && state == LIBRARY_FOREIGN)
        warn_of_foreign_mpi();

    /* Launchers and libraries ask without being MPI programs, so that starts nothing. */
    if (!only_asks || runtime_epoch != EPOCH_UNCONFIGURED)
        targets_fill(state);

    any_function target = targets_choose(state, function);
    if (locked)
        runtime_leave(&guard);
    return state == LIBRARY_ABSENT && only_asks ? (any_function)answer_no : target;
}

any_function entry_choose_target(enum mpi_function function) {
    if (route_is_repeating(function))
        return route_ends[ROUTE_EXPORT][function];

    any_function guarded = targets_guarded(function);
    return guarded ? guarded : first_call(function);
}

any_function binding_target_named(const char *name) {
    enum mpi_function function = function_named(name);
    if (function != FUNCTION_COUNT)
        return SHARED_LOAD(entry_targets[function]);

    /* Our mpi.h is too old to have it. */
    any_function elsewhere = objects_find_elsewhere(name);
    return elsewhere ? elsewhere : (any_function)targets_lack_function;
}

static void tell_of_lost_calls(const struct ranktap_channel *channel) {
    struct error error;
    if (!channel->profiles_mpi || !route_lost_function())
        return;

    error_format(&error,
                 "the executable defines both %s and its PMPI_ twin, as some PMPI tools do, "
                 "so the calls that it wraps are missed; link that tool as a shared library",
                 route_lost_function());
    warn_for_job(channel, error.text);
}

static void check_names(const struct ranktap_channel *channel, const char *option,
                        const struct filter *filter) {
    for (uint32_t rule = 0; rule < filter->rules.count; rule++) {
        struct nearest nearest = {.typed = filter_exact_name(filter, rule)};
        struct error error;
        for (int i = 0; nearest.typed && i < FUNCTION_COUNT; i++)
            nearest_offer(&nearest, function_names[i]);

        if (!nearest.typed || nearest.distance == 0)
            continue;

        error_format(&error, "%s names '%.200s', which this MPI lacks; did you mean '%s'?", option,
                     nearest.typed, nearest.best);
        warn_for_job(channel, error.text);
    }
}

static void read_filter(struct filter *filter, const struct ranktap_channel *channel,
                        const char *option) {
    const char *text = spec_value(channel->spec, option);
    struct error ignored; /* The config was checked. */
    *filter = (struct filter){.any_case = true};
    if (text && filter_parse(filter, text, &ignored))
        check_names(channel, option, filter);
}

static bool wants_envelopes(const struct ranktap_channel *channel) {
    for (uint32_t i = 0; i < channel->instances.count; i++) {
        const struct mode_instance *instance = channel->instances.items[i];
        if (instance->mode->message && !instance->skips_envelopes)
            return true;
    }

    return false;
}

/* The filters only shape the output: MPI time and byte totals need every call. */
static void notice_channel(const struct ranktap_channel *opened) {
    struct filter included, excluded;
    read_filter(&included, opened, "mpi.include");
    read_filter(&excluded, opened, "mpi.exclude");

    if (opened->profiles_mpi)
        targets_record_calls(&included);
    filter_free(&included);
    filter_free(&excluded);

    site_notice_channel(opened);
    redirect_fortran_imports();

    enum library_state state = library_find(false);
    if (state == LIBRARY_READY)
        tell_of_lost_calls(opened);

    /* Behind MPI we may have been loaded after MPI_Init, as by Python's import. */
    if (state == LIBRARY_READY && (!opened->automatic || route_mpi_ahead[FUNCTION_Init]))
        startup_join_late();
    if (state == LIBRARY_READY)
        records_start();

    watch_notice_channel(opened);
    SHARED_STORE(traced_is_on, traced_is_on || opened->has_tracer || wants_envelopes(opened));
    SHARED_STORE(call_counts_traffic,
                 call_counts_traffic || opened->wants_messages || labels_are_on);
    targets_fill(state);

    if (state == LIBRARY_FOREIGN)
        warn_of_foreign_mpi();
}

void binding_notice_channel(const struct ranktap_channel *opened) {
    notice_earlier_channels(opened);
    notice_channel(opened);
}
