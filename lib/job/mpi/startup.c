#include "job/mpi/startup.h"

#include "job/core/instances.h"
#include "job/core/job_mode.h"
#include "job/mpi/abandoned_receives.h"
#include "job/mpi/call.h"
#include "job/mpi/communicators.h"
#include "job/mpi/error_handlers.h"
#include "job/mpi/exchange.h"
#include "job/mpi/fatal_errors.h"
#include "job/mpi/records.h"
#include "job/mpi/redirect.h"
#include "job/mpi/stray_messages.h"
#include "job/mpi/targets.h"
#include "job/mpi/tracked.h"
#include "job/session/lifecycle.h"
#include "job/session/rescue.h"
#include "os/tasks.h"

#include <stdlib.h>
#include <unistd.h>

static int open_sessions;

static void begin_job(MPI_Group world, enum job_phase phase) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank = 0, size = 1, length;
    PMPI(Group_rank)(world, &rank);
    PMPI(Group_size)(world, &size);
    PMPI(Get_library_version)(version, &length);
    version[strcspn(version, ",\n")] = '\0';

    for (char *tab; (tab = strchr(version, '\t'));)
        *tab = ' ';

    communicator_set_world(world);
    lifecycle_set_rank((uint32_t)rank, (uint32_t)size);
    lifecycle_job_began(phase, version);
    records_start();
}

/* MPI_Finalize deletes MPI_COMM_SELF's attributes first, newest first. Ours is the oldest, so the
 * calls that the program's own callbacks make have been counted by now, and MPI still works. */
static int on_finalize(MPI_Comm comm, int key, void *value, void *extra) {
    struct guard guard;
    (void)comm, (void)key, (void)value, (void)extra;
    if (runtime_enter(&guard)) {
        watch_end_job();

        /* A session's requests outlive MPI_Finalize. After a late join, so do those that the
         * program's older callbacks complete. */
        if (!open_sessions && !runtime.joined_late)
            abandoned_receives_cancel();

        exchange_end_flushes();
        lifecycle_job_ending();
        exchange_close();
        communicator_set_world(MPI_GROUP_NULL);
        runtime_leave(&guard);
    }

    return MPI_SUCCESS;
}

static void join_world(void) {
    MPI_Group world;
    MPI_Comm parent = MPI_COMM_NULL;
    int level = MPI_THREAD_MULTIPLE;

    PMPI(Query_thread)(&level);
    if (level == MPI_THREAD_MULTIPLE)
        tracked_table.shared = true;
    error_handlers_check_world();

    PMPI(Comm_get_parent)(&parent);
    runtime.spawned = parent != MPI_COMM_NULL;

    library_call_on_free(MPI_COMM_SELF, on_finalize);
    if (!runtime.joined_late)
        stray_messages_discard_at_end();

    records_find_shared_request();
    PMPI(Comm_group)(MPI_COMM_WORLD, &world);
    begin_job(world, JOB_WORLD);
    watch_begin_job(level);
}

bool startup_mpi_has_run(void) {
    int flag = 0;
    return library_find(false) == LIBRARY_READY && library_initialized(&flag) == MPI_SUCCESS &&
           flag;
}

void startup_join_late(void) {
    int finalized = 1;
    if (runtime.phase != JOB_NONE || runtime.mpi_is_live || !startup_mpi_has_run())
        return;

    PMPI(Finalized)(&finalized);
    if (finalized)
        return;

    runtime.joined_late = true;
    join_world();
    lifecycle_set_in_run(true);
}

/* Returns whether anything is being profiled, or was meant to be. With `counts_managers`, it is
 * also true if the program may start a ConfigManager later. */
static bool before_start(bool counts_managers) {
    struct guard guard;
    uint32_t rank, size;
    if (!runtime_enter(&guard))
        return false;

    SHARED_STORE(runtime.thread_starting_mpi, thread_id());
    lifecycle_configure();

    bool wanted =
        runtime.has_journal || lifecycle_config() || (counts_managers && lifecycle_may_flush());
    if (wanted && runtime.phase == JOB_NONE) {
        redirect_fortran_imports(); /* Python may have loaded bindings since. */
        runtime_launcher_rank(&rank, &size);
        lifecycle_set_rank(rank, size);
        runtime.mpi_is_live = true;
        instances_tell_of_mpi(false);
    }

    SHARED_STORE(runtime.thread_starting_mpi, 0);
    runtime_leave(&guard);
    return wanted;
}

static void stop_job(bool together) {
    if (together) {
        PMPI(Finalize)();
        exit(EXIT_FAILURE);
    }

    if (!runtime_is_leader()) {
        /* If the leader has found the same, it explains and ends the job in this time. */
        sleep(3);
        lifecycle_explain_stop();
    }

    PMPI(Abort)(MPI_COMM_WORLD, EXIT_FAILURE);
}

/* Another MPI's launcher starts each rank as a job of its own, and MPI says nothing of it. Any of
 * them may write the output last, so each records the warning, but only the first prints it. */
static void warn_of_lone_rank(void) {
    static const char text[] =
        "the launcher started several processes, but each is an MPI job of one rank; use the "
        "mpiexec of the program's own MPI, or give srun the --mpi= that it needs";
    uint32_t rank, size;

    /* Where the launcher does not tell the size, rank 0 cannot know of the others. */
    uint32_t printing_rank = runtime_launcher_rank(&rank, &size) ? 0 : 1;
    if (runtime.size > 1 || runtime.spawned || size == 1)
        return;

    warn_for_rank(NULL, text);
    if (rank != printing_rank) /* Marks it as printed already. */
        runtime_first_mention(text);
}

/* Runs inside MPI_Init's frame, so that its time and the threads it starts count as MPI's. */
static void announce(bool wanted) {
    struct guard guard;
    if (!wanted || !runtime_enter(&guard))
        return;

    if (runtime.phase != JOB_WORLD && (lifecycle_wants_meeting() || lifecycle_may_flush()))
        exchange_announce(lifecycle_wants_meeting());
    runtime_leave(&guard);
}

static int after_init(struct call *call, bool wanted, int result) {
    struct guard guard;
    if (!wanted || result != MPI_SUCCESS || !runtime_enter(&guard)) {
        call_end(call);
        return result;
    }

    join_world();
    bool met = exchange_meet();
    uint32_t failed_rank = met ? exchange_first(lifecycle_lacks_a_channel()) : runtime.size;
    if (failed_rank < runtime.size)
        lifecycle_work_apart(failed_rank);

    job_modes_ranks_known(met && exchange_has_all() && !runtime.some_rank_failed);

    bool stop = lifecycle_ready();
    uint32_t explaining_rank = met ? exchange_first(stop) : 0;
    if (met ? explaining_rank < runtime.size : stop) {
        lifecycle_give_up(runtime.rank == explaining_rank);
        runtime_leave(&guard);
        stop_job(exchange_has_all() || runtime.size == 1);
    }

    warn_of_lone_rank();
    fatal_errors_watch();
    instances_tell_of_mpi(true);
    call_end(call);
    lifecycle_set_in_run(true);
    runtime_leave(&guard);
    return result;
}

int wrap_Init(int *argc, char ***argv) {
    bool wanted = before_start(true);
    struct call call = CALL_BEGIN(Init);
    announce(wanted);
    return after_init(&call, wanted, NEXT(Init)(argc, argv));
}

int wrap_Init_thread(int *argc, char ***argv, int required, int *provided) {
    bool wanted = before_start(true);
    struct call call = CALL_BEGIN(Init_thread);
    announce(wanted);
    return after_init(&call, wanted, NEXT(Init_thread)(argc, argv, required, provided));
}

int wrap_Finalize(void) {
    struct guard guard;
    if (runtime_enter(&guard)) {
        lifecycle_set_in_run(false);
        runtime_leave(&guard);
    }

    struct call call = CALL_BEGIN(Finalize);
    int result = NEXT(Finalize)();
    call_end(&call);
    return result;
}

int wrap_Abort(MPI_Comm comm, int code) {
    struct call call = CALL_BEGIN(Abort);
    lifecycle_aborting(code);
    int result = NEXT(Abort)(comm, code);
    call_end(&call);
    return result;
}

static void set_paused(bool paused) {
    struct guard guard;
    if (!runtime_enter(&guard))
        return;

    if (runtime.mpi_paused != paused) {
        runtime.mpi_paused = paused;
        epoch_raise();
    }

    runtime_leave(&guard);
}

/* The call itself is counted, whether it pauses or resumes. */
int wrap_Pcontrol(const int level) {
    if (level > 0)
        set_paused(false);

    struct call call = CALL_BEGIN(Pcontrol);
    int result = NEXT(Pcontrol)(level);
    call_end(&call);

    if (level == 0)
        set_paused(true);
    return result;
}

#ifdef HAS_Session_init

/* Starting a session is not collective, so its ranks never wait for each other: each writes a file
 * when it exits, and the last one merges them. MPI_Init, if it is called too, takes over. */
int wrap_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session) {
    bool wanted = before_start(false);
    struct call call = CALL_BEGIN(Session_init);
    int result = NEXT(Session_init)(info, handler, session);
    struct guard guard;
    MPI_Group world;

    call_end(&call);
    if (result != MPI_SUCCESS || !runtime_enter(&guard))
        return result;

    tracked_table.shared = true; /* Each session has a thread level of its own. */
    targets_expect_failures();   /* And its communicators are made with their handlers. */
    if (open_sessions++ == 0 && wanted && runtime.phase != JOB_WORLD &&
        PMPI(Group_from_session_pset)(*session, "mpi://WORLD", &world) == MPI_SUCCESS) {
        begin_job(world, JOB_APART);
        watch_begin_job(MPI_THREAD_MULTIPLE);
        job_modes_ranks_known(false);
        if (lifecycle_ready()) {
            lifecycle_give_up(runtime.rank == 0);
            exit(EXIT_FAILURE);
        }

        instances_tell_of_mpi(true);
        lifecycle_set_in_run(true);
    } else if (runtime.phase == JOB_WORLD) {
        watch_begin_job(MPI_THREAD_MULTIPLE);
    }

    runtime_leave(&guard);
    return result;
}

int wrap_Session_finalize(MPI_Session *session) {
    struct guard guard;
    if (runtime_enter(&guard)) {
        if (--open_sessions == 0 && runtime.phase == JOB_APART) {
            lifecycle_set_in_run(false);
            communicator_set_world(MPI_GROUP_NULL);
            rescue_stop_heartbeat();
            runtime.mpi_is_live = false;
        }
        runtime_leave(&guard);
    }

    struct call call = CALL_BEGIN(Session_finalize);
    int result = NEXT(Session_finalize)(session);
    call_end(&call);
    return result;
}

#endif
