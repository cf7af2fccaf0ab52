#include "job/mpi/targets.h"

#include "job/backends/exported.h"
#include "job/core/watched.h"
#include "job/mpi/call.h"
#include "job/mpi/posts.h"
#include "job/mpi/routes.h"
#include "job/mpi/sites.h"
#include "job/mpi/traced.h"

/* generate.awk gives each function one of these, from its row in rules.txt. */
enum wrapper_kind { TIMED, COUNTED, POSTING, TRIVIAL, BY_HAND, LIFECYCLE };

#define KIND(name, kind) kind,
static const unsigned char kinds[FUNCTION_COUNT] = {MPI_FUNCTIONS(KIND)};

_Static_assert((int)FUNCTION_COUNT <= THREAD_FUNCTION_LIMIT,
               "a thread has room for every function");

/* Once on, these stay on: requests must be followed while a channel is stopped too. */
static bool is_recorded[FUNCTION_COUNT];
static any_function guarded_targets[FUNCTION_COUNT];

void targets_record_calls(const struct filter *included) {
    for (int i = 0; i < FUNCTION_COUNT; i++)
        is_recorded[i] |= kinds[i] != TRIVIAL || filter_matches(included, function_names[i]);
}

int targets_lack_function(void) {
    message_print("the program called an MPI function that %s",
                  *library_path() ? "its MPI lacks" : "no library defines: link it to MPI");
    return MPI_ERR_OTHER;
}

/* Whether it counts bytes before the operation is known to succeed. */
static bool counts_when_posted(enum mpi_function function) {
    return kinds[function] == POSTING || function == FUNCTION_Start ||
           function == FUNCTION_Startall;
}

static bool needs_general_wrapper(enum mpi_function function) {
    return posts_are_remembered && counts_when_posted(function);
}

static any_function wrapper_of(enum mpi_function function) {
    if (kinds[function] == LIFECYCLE || traced_is_on || refusals_are_hidden)
        return entry_wrappers[function];
    if (labels_are_on && labels_need_general_wrapper[function])
        return entry_wrappers[function];

    if (watch_is_on && entry_watchers[function])
        return needs_general_wrapper(function) ? entry_wrappers[function]
                                               : entry_watchers[function];

    if (!call_counts_traffic || !entry_counters[function])
        return entry_timers[function];

    return needs_general_wrapper(function) ? entry_wrappers[function] : entry_counters[function];
}

any_function targets_choose(enum library_state state, enum mpi_function function) {
    if (!library_next[function])
        return (any_function)targets_lack_function;

    if (state == LIBRARY_READY && watch_is_on && function == FUNCTION_Wtime &&
        !is_recorded[function])
        return (any_function)watch_wtime;
    if (state != LIBRARY_READY || !(is_recorded[function] || kinds[function] == LIFECYCLE))
        return library_next[function];
    if (!site_depth)
        return wrapper_of(function);

    PUBLISH(site_targets[function], wrapper_of(function));
    if (labels_are_on && entry_labelled_sites[function])
        return entry_labelled_sites[function];
    return entry_sites[function];
}

void targets_fill(enum library_state state) {
    if (state == LIBRARY_ABSENT)
        return;

    for (int i = 0; i < FUNCTION_COUNT; i++) {
        any_function target = targets_choose(state, i);
        if (route_may_repeat(i)) {
            PUBLISH(guarded_targets[i], target);
            target = entry_askers[i];
        }
        PUBLISH(entry_targets[i], target);
        exported_set_target(function_names[i], target);
    }
}

any_function targets_guarded(enum mpi_function function) {
    return ACQUIRE(guarded_targets[function]);
}

static void switch_on(bool *setting) {
    struct guard guard;
    if (SHARED_LOAD(*setting) || !runtime_enter_soon(&guard))
        return;

    SHARED_STORE(*setting, true);
    targets_fill(LIBRARY_READY);
    runtime_leave(&guard);
}

void targets_expect_failures(void) {
    switch_on(&posts_are_remembered);
    if (ACQUIRE(watched.process))
        watched_note_loss(WATCH_LOST_OUTCOMES);
}

void targets_expect_hidden_refusals(void) { switch_on(&refusals_are_hidden); }
