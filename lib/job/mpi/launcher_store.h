/* The store of keys that a launcher keeps for its job: Hydra's under MPICH, and PMIx under Open
 * MPI. Other launchers' are left alone, since how they take a second client is not known. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool launcher_store_is_offered(void);
/* Before MPI starts. */
bool launcher_store_announce(uint32_t rank);

/* After MPI has started: whether that has shown all announcements to all ranks. */
bool launcher_store_is_published(uint32_t own_rank);
/* Never waits for the rank. */
bool launcher_store_has(uint32_t rank);

/* What the launcher calls the job, where the environment does not say; else "". */
const char *launcher_store_job_name(void);
