#include "job/session/no_profile.h"

#include "spec/environment.h"
#include "spec/spec.h"

#include <stdlib.h>

const char *no_profile_reason_for_bypass(void) {
    if (getenv(SPEC_RUN_PID))
        return "MPI ran, but MPI_Init did not pass through ranktap, so MPI calls were missed. The "
               "program has MPI or its Fortran library linked statically, or looks the functions "
               "up in MPI's own library; have it look in the whole process, as dlopen(NULL) does";

    return "MPI ran, but MPI_Init did not pass through ranktap, so MPI calls were missed. Link MPI "
           "and its Fortran library shared, or start the program with 'ranktap run'";
}

void no_profile_explain_spawns(struct profile *profile) {
    uint32_t functions = profile_find_table(profile, TABLE_FUNCTIONS);
    if (functions == PROFILE_NONE || !environment_started_by_run() ||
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
