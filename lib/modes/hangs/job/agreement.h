/* Finds out, as a run ends, whether the ranks have made the same collective calls. One reduction of
 * a fixed size tells which communicators may differ. Each rank then adds its history of those to
 * its profile, where equal ones are kept once. These need the runtime's lock. */
#pragma once

#include "job/core/channel.h"

struct journal_contents;

/* As the job_mode's before_view. */
void agreement_check(const struct ranktap_channel *channel, const struct journal_contents *contents,
                     uint32_t listed_channel, bool together);
/* As the mode's flush. */
void agreement_flush(struct ranktap_channel *channel);
