/* Explains why there is no profile, to a user who asked for one. These need the runtime's lock. */
#pragma once

#include "profile/profile.h"

/* Call at the exit of a process that recorded nothing. */
void silence_explain_idle_exit(void);
/* The warning for a process whose MPI_Init did not pass through ranktap. */
const char *silence_reason_for_bypass(void);
/* Warns if the program has spawned processes that `ranktap run` did not start. */
void silence_explain_spawns(struct profile *profile);
