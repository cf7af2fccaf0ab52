/* Ranks that should merge but cannot talk meet in the file system: each writes a part, and the last
 * one merges them. */
#pragma once

#include "job/core/job.h"

/* Writes this rank's profile, whole or a part, and merges the parts if it was the last. `profile`
 * is NULL if the merge failed. Needs the runtime's lock. */
bool output_write_own(struct ranktap_channel *channel, struct profile *profile,
                      enum job_meeting meeting);
