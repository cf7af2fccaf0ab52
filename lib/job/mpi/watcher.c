#include "job/mpi/watcher.h"

#include "job/core/open_frames.h"
#include "job/core/thread.h"
#include "job/mpi/objects.h"
#include "job/mpi/watch_communicators.h"
#include "os/loaded.h"
#include "os/tasks.h"

#include <stdlib.h>

bool watch_is_on;
THREAD_LOCAL struct watcher *watcher;

static const struct watch_pool_kind flows = {WATCH_FLOWS, sizeof(struct watch_flow), 1 << 15,
                                             WATCH_LOST_FLOWS};
static const struct watch_pool_kind tallies = {WATCH_TALLIES, sizeof(struct watch_tally), 1 << 11,
                                               WATCH_LOST_TALLIES};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t ending_key;
static struct watcher *spares;
static uint64_t watcher_count;

static void thread_ended(void *own) {
    struct watcher *ended = own;
    if (runtime.forked)
        return;

    watcher = NULL;
    SHARED_STORE(ended->record->id, 0);
    SHARED_STORE(ended->record->position, (ended->record->position | WATCH_STATE_MASK) + 1);

    pthread_mutex_lock(&lock);
    ended->next_spare = spares;
    spares = ended;
    pthread_mutex_unlock(&lock);
}

/* Needs the lock. */
static struct watcher *make_watcher(void) {
    struct watcher *made = aligned_alloc(alignof(struct watcher), sizeof *made);
    if (!made)
        return NULL;

    memset(made, 0, sizeof *made);
    made->record = journal_add_data(&runtime.journal, WATCH_THREAD, sizeof *made->record);
    if (!made->record) {
        free(made);
        return NULL;
    }

    made->record->position = ++watcher_count << WATCH_THREAD_SHIFT;
    watch_pool_init(&made->flows, &flows);
    watch_pool_init(&made->tallies, &tallies);

    made->shown = (struct watched_thread){
        .record = made->record, .older = watched.newest_thread, .tallies = &made->tallies.items};
    PUBLISH(watched.newest_thread, &made->shown);
    return made;
}

static void attach(void) {
    struct guard guard;
    guard_enter(&guard);

    pthread_mutex_lock(&lock);
    watcher = spares ? spares : make_watcher();
    if (spares)
        spares = spares->next_spare;
    pthread_mutex_unlock(&lock);

    if (watcher) {
        SHARED_STORE(watcher->record->id, (uint32_t)thread_id());
        pthread_setspecific(ending_key, watcher);
    }
    guard_leave(&guard);
}

bool watch_admit(enum mpi_function function, bool is_recorded) {
    if (runtime.forked || !entry_watchers[function])
        return false;
    if (!is_recorded && open_frames_end_in_mpi()) /* It is MPI's own. */
        return false;

    if (is_recorded)
        attach();
    return (is_recorded && watcher) || watch_admit_none();
}

bool watch_admit_none(void) {
    watched_note_loss(WATCH_LOST_CALLS);
    return false;
}

double watch_wtime(void) {
    if (watcher && !runtime.forked)
        SHARED_STORE(watcher->record->clocks, watcher->record->clocks + 1);
    return NEXT(Wtime)();
}

void watch_notice_channel(const struct ranktap_channel *opened) {
    if (!opened->watches_calls || watch_is_on || runtime.phase != JOB_NONE ||
        pthread_key_create(&ending_key, thread_ended) != 0)
        return;

    struct watch_process *process =
        journal_add_data(&runtime.journal, WATCH_PROCESS, sizeof *process);
    if (!process)
        return;

    *process = (struct watch_process){.any_source = MPI_ANY_SOURCE,
                                      .any_tag = MPI_ANY_TAG,
                                      .no_process = MPI_PROC_NULL,
                                      .threading = WATCH_MANY_CALLERS};
    PUBLISH(watched.process, process);
    SHARED_STORE(watch_is_on, true);
}

/* A tool's wrappers call PMPI_X too, but those calls are seen: see tool_calls.h. */
static bool passes_us_by(const struct dl_phdr_info *object, const char *name, void **slot,
                         const void *context) {
    (void)slot, (void)context;
    enum mpi_function function = *name == 'P' ? function_named(name + 1) : FUNCTION_COUNT;
    return function < FUNCTION_COUNT && entry_watchers[function] &&
           !loaded_symbol(object, name + 1);
}

/* The first object is the executable. */
static int check_executable(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    if (!objects_is_this_copy(object) && loaded_visit_imports(object, passes_us_by, NULL))
        watched_note_loss(WATCH_LOST_CALLS);
    return 1;
}

void watch_begin_job(int thread_level) {
    if (!watch_is_on)
        return;

    if (ACQUIRE(watched.slots_used)) { /* A session, or MPI_Init after one. */
        SHARED_STORE(watched.process->threading, WATCH_MANY_CALLERS);
        return;
    }

    if (thread_level <= MPI_THREAD_FUNNELED)
        watched.process->threading = WATCH_ONE_CALLER;
    else if (thread_level == MPI_THREAD_SERIALIZED)
        watched.process->threading = WATCH_ONE_AT_A_TIME;

    dl_iterate_phdr(check_executable, NULL);
    watch_add_predefined();
    if (!watcher) /* So that a rank that never communicates is observed too. */
        attach();
}

void watch_end_job(void) {
    const struct tree *tree = &thread_locals.thread->tree;
    if (watch_is_on && open_frames_end_in_mpi())
        SHARED_STORE(watched.process->finalize_site, tree_offset(tree, tree->current));
}
