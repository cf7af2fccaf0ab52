#include "job/session/idle_exit.h"

#include "base/clock.h"
#include "base/file_write.h"
#include "base/streams.h"
#include "job/core/deferred.h"
#include "job/core/job.h"
#include "job/core/runtime.h"
#include "job/session/lifecycle.h"
#include "job/session/lifecycle_config.h"
#include "job/session/no_profile.h"
#include "journal/journal_files.h"
#include "os/listing.h"
#include "os/loaded.h"
#include "os/loader_lock.h"
#include "spec/environment.h"
#include "spec/spec.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* What the environment said at the start. A signal handler may not ask it. */
static struct {
    pid_t process; /* 0 if it has nothing to explain. */
    bool is_by_run, has_default_config;
    const char *journal_folder;
} start;

static bool has_changed_since_load(int folder, const char *path) {
    enum { FILE_TIME_LAG_NS = 20000000 };
    struct stat status;
    if (fstatat(folder, path, &status, 0) != 0)
        return false;

    uint64_t changed_ns =
        (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
    return changed_ns + FILE_TIME_LAG_NS > runtime.loaded_wall_ns;
}

static void look_for_new_profile(int folder, const char *name, void *is_found) {
    if (strstr(name, ".cali") && has_changed_since_load(folder, name))
        *(bool *)is_found = true;
}

/* The process may be a script or a launcher. A child that is profiled on this host makes a journal,
 * and one on another host mostly writes the default config's profile here. */
static bool children_may_be_profiled(void) {
    bool is_found =
        !start.has_default_config || has_changed_since_load(AT_FDCWD, start.journal_folder);
    return is_found || !listing_visit_at(AT_FDCWD, ".", look_for_new_profile, &is_found) ||
           is_found;
}

static bool is_idle(void) {
    return start.process == getpid() && !lifecycle_config_was_read() && !deferred_exist() &&
           !ranktap_other_copy_ran;
}

static void explain_idleness(void) {
    struct rusage children = {0};
    getrusage(RUSAGE_CHILDREN, &children);
    if (children.ru_minflt && children_may_be_profiled())
        return;

    const char *line = "ranktap: the program marked no region and made no MPI call that ranktap "
                       "could see, so there is no profile\n";
    if (children.ru_minflt)
        line = "ranktap: on this host, the program and its children marked no region and made no "
               "MPI call that ranktap could see, so they wrote no profile\n";

    start.process = 0;
    if (streams_is_intact(STDERR_FILENO))
        (void)!file_write_all(STDERR_FILENO, line, strlen(line));
}

void idle_exit_explain(void) {
    if (is_idle() && !job_ops.mpi_init_expected() &&
        (start.is_by_run || loaded_any_imports("ranktap_cali_begin")))
        explain_idleness();
}

/* An exit handler may yet start MPI or mark a region, if the program can do so at all. */
void idle_exit_explain_suddenly(void) {
    if (!start.is_by_run || !is_idle() || !loader_lock_try_list())
        return;

    struct dl_phdr_info mpi;
    bool could_record =
        loaded_find_definer("PMPI_Init", &mpi) || loaded_any_imports("ranktap_cali_begin");
    loader_lock_release_list();
    if (!could_record)
        explain_idleness();
}

static void exit_begins(void *unused) {
    (void)unused;
    idle_exit_explain_suddenly();
}

/* libc runs a thread's destructors first of all, as exit begins. */
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library); /* NOLINT */

void idle_exit_prepare(void) {
    const char *variable;
    uint32_t rank, size;
    runtime_launcher_rank(&rank, &size);

    start.is_by_run = environment_started_by_run();
    start.has_default_config = strcmp(spec_from_environment(&variable), SPEC_DEFAULT) == 0;
    start.journal_folder = journal_default_folder();
    if (rank == 0 && (start.is_by_run || !getenv(SPEC_RUN_PID)))
        start.process = getpid();

    if (start.is_by_run)
        __cxa_thread_atexit_impl(exit_begins, NULL, &runtime);
}
