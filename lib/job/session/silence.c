#include "job/session/silence.h"

#include "job/core/runtime.h"
#include "spec/spec.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* `ranktap run` replaces itself with the program, so this is false in the program's children. */
static bool was_started_by_run(void) {
    const char *pid = getenv(SPEC_RUN_PID);
    return pid && strtol(pid, NULL, 10) == getpid();
}

void silence_explain_idle_exit(void) {
    struct rusage children = {0};
    struct error line;
    if (!was_started_by_run())
        return;

    /* A process with children may be a script or a launcher, and those may have been profiled. */
    if (getrusage(RUSAGE_CHILDREN, &children) != 0 || children.ru_minflt)
        return;

    error_format(&line, "%.200s started no MPI and marked no region, so there is no profile",
                 program_invocation_short_name);
    runtime_say_now(line.text);
}

const char *silence_reason_for_bypass(void) {
    if (getenv(SPEC_RUN_PID))
        return "MPI ran, but MPI_Init did not pass through ranktap, so MPI calls were missed. The "
               "program has MPI or its Fortran library linked statically, or looks the functions "
               "up in MPI's own library; have it look in the whole process, as dlopen(NULL) does";

    return "MPI ran, but MPI_Init did not pass through ranktap, so MPI calls were missed. Link MPI "
           "and its Fortran library shared, or start the program with 'ranktap run'";
}

void silence_explain_spawns(struct profile *profile) {
    uint32_t functions = profile_find_node(profile, PROFILE_TABLES, TABLE_FUNCTIONS);
    if (functions == PROFILE_NONE || !was_started_by_run() ||
        (profile_find_node(profile, functions, "MPI_Comm_spawn") == PROFILE_NONE &&
         profile_find_node(profile, functions, "MPI_Comm_spawn_multiple") == PROFILE_NONE))
        return;

    profile_add_warning(
        profile,
        &(struct profile_warning){
            .text =
                "spawned processes get the launcher's environment, and are profiled only if that "
                "has ranktap: use 'ranktap run -- mpiexec ...'"});
}
