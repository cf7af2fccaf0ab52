/* One line for a user who asked for a profile and would otherwise get neither that nor a reason.
 * These need the runtime's lock. */
#pragma once

#include "profile/profile.h"

/* As the config is read: Caliper's variables that ask for output in other ways. */
void silence_explain_variables(void);
/* At the exit of a process that recorded nothing, or whose MPI ran past us. */
void silence_explain_idle_exit(void);
const char *silence_reason_for_bypass(void);
/* Warns if the program has spawned processes that `ranktap run` did not start. */
void silence_explain_spawns(struct profile *profile);
