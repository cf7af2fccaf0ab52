/* Explains why there is no profile, to a user who asked for one. */
#pragma once

#include "profile/profile.h"

/* As the library is loaded, if there is a config. Many programs close stderr in an exit handler, so
 * the explanation has to come before those. */
void silence_prepare(void);
/* These two speak if the process has recorded nothing. The second is for _exit, and is safe in a
 * signal handler. */
void silence_explain_idle_exit(void);
void silence_explain_sudden_exit(void);
/* The warning for a process whose MPI_Init did not pass through ranktap. */
const char *silence_reason_for_bypass(void);
/* Warns if the program has spawned processes that `ranktap run` did not start. */
void silence_explain_spawns(struct profile *profile);
