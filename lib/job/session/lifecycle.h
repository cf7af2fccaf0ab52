/* What MPI's start and end mean for the channels and the journal. These need the runtime's lock,
 * except where noted. */
#pragma once

#include "job/session/lifecycle_config.h"
#include "job/session/origin.h"

/* A process may hold the library twice, linked and preloaded. The copy that sees MPI start sets
 * this in the other, which then does not warn that it saw no call. */
extern EXPORT bool ranktap_other_copy_ran;

/* Whether the program has a ConfigManager, as far as can be told yet. */
bool lifecycle_may_flush(void);
/* For a channel of the program's own, which may open at any point of the process's life. */
void lifecycle_channel_opened(struct ranktap_channel *channel);

/* Before MPI has started, these numbers come from the launcher's environment. */
void lifecycle_set_rank(uint32_t rank, uint32_t size);
void lifecycle_job_began(enum job_phase phase, const char *library);
void lifecycle_set_in_run(bool in_run);

/* What the ranks learn when they meet at MPI_Init. */

/* Takes the leader's config, origin and id for the run. */
void lifecycle_adopt(const char *config, const struct origin *origin, uint64_t run_id);
/* Warns that the ranks in this list do not run the environment's config. */
void lifecycle_lacks_ranks(const char *ranks);
/* It is not known which ranks run that config, so each writes its own part. */
void lifecycle_found_no_participants(void);
/* One rank could not start that config, so each of the others writes its own part. */
void lifecycle_work_apart(uint32_t failed_rank);

/* From inside MPI_Finalize, with the lock held once: writes the automatic channels. */
void lifecycle_job_ending(void);
/* Removes the journal, unless an output failed and must be recovered from it. */
void lifecycle_release_journal(void);
/* From MPI_Abort, without the lock. */
void lifecycle_aborting(int code);
