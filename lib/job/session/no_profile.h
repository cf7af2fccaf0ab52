/* Explains why there is no profile, to a user who asked for one. */
#pragma once

#include "profile/profile.h"

/* The warning for a process whose MPI_Init did not pass through ranktap. */
const char *no_profile_reason_for_bypass(void);
/* Warns if the program has spawned processes that `ranktap run` did not start. */
void no_profile_explain_spawns(struct profile *profile);
