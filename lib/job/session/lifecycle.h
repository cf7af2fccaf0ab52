/* The life of a profiled process: the config from the environment, MPI's start and end, exit and
 * fork. These need the runtime's lock. */
#pragma once

#include "job/core/channel.h"
#include "job/core/runtime.h"
#include "job/session/origin.h"

/* Reads the environment, the first time. */
void lifecycle_configure(void);
/* The config from the environment, or NULL. */
const char *lifecycle_config(void);
/* Whether that config has this rank meet the others at MPI_Init. */
bool lifecycle_wants_meeting(void);
/* Whether the program has a ConfigManager, as far as can be told yet. */
bool lifecycle_may_flush(void);
/* Tells the user what is wrong with a config string, and notes it for `channel` (NULL: all). */
void lifecycle_tell_problems(const struct spec *spec, const char *source,
                             const struct ranktap_channel *channel);

/* For a channel of the program's own, which may open at any point of the process's life. */
void lifecycle_channel_opened(struct ranktap_channel *channel);

/* MPI is starting, or has started. Until then the launcher's word stands for the rank. */
void lifecycle_set_rank(uint32_t rank, uint32_t size);
void lifecycle_job_began(enum job_phase phase, const char *library);
/* Takes the leader's config, origin and id for the run. */
void lifecycle_adopt(const char *config, const struct origin *origin, uint64_t run_id);
/* The ranks in this list have no part in the environment's config. */
void lifecycle_lacks_ranks(const char *ranks);
/* It is not known which ranks have, so each writes its own part. */
void lifecycle_found_no_team(void);
/* Whether some of that config could not be started here, and what all do if it is so on any rank.
 */
bool lifecycle_lacks_a_channel(void);
void lifecycle_work_apart(uint32_t failed_rank);
/* Checks the outputs and prints what there is to tell. Returns true if RANKTAP_STRICT says stop. */
bool lifecycle_ready(void);
/* Leaves no file behind, and if `speak`, explains. */
void lifecycle_give_up(bool speak);
/* Prints this rank's reasons, and that the job stops. */
void lifecycle_explain_stop(void);
/* From MPI_Abort, without the lock. */
void lifecycle_aborting(void);
void lifecycle_set_in_run(bool in_run);
/* From inside MPI_Finalize, with the lock held once: writes the automatic channels. */
void lifecycle_job_ending(void);

/* The program is about to start a thread. Takes the lock itself. */
void lifecycle_thread_starting(void);
