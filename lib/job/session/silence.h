/* Explains why there is no profile, to a user who asked for one. */
#pragma once

#include "profile/profile.h"

/* `ranktap run` replaces itself with the program, so this is false in the program's children. */
bool silence_was_started_by_run(void);
/* The warning for a process whose MPI_Init did not pass through ranktap. */
const char *silence_reason_for_bypass(void);
/* Warns if the program has spawned processes that `ranktap run` did not start. */
void silence_explain_spawns(struct profile *profile);
