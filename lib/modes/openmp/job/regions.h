/* The rows of parallel regions in the journal; see journal/team_rows.h. All preserve errno. */
#pragma once

#include "modes/openmp/job/team.h"

/* For the mode's open. */
void regions_declare(const struct ranktap_host *host, struct ranktap_channel *channel);

/* Points `region` at the site's row under the thread's root. False if the journal has no room. */
bool region_prepare(struct region *region, struct ranktap_thread *thread,
                    const struct site *site) MUST_CHECK;
/* For the thread that started the region. */
void region_add_barrier(const struct region *region, const void *address, uint64_t imbalance_ticks);
void regions_note_team_size(uint32_t threads);
