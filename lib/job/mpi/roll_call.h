/* Finds out which ranks have ranktap, without a word to those that have not.
 *
 * Each rank announces itself in the launcher's store before MPI starts. MPI_Init publishes that
 * store to all, so afterwards every rank finds the same ones there. Under other launchers the ranks
 * answer through files, which can only tell whether all are present. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum role {
    ROLE_ABSENT,
    ROLE_MANAGER, /* It has no config to merge, but may flush a ConfigManager. */
    ROLE_CONFIG,  /* It has a config from the environment too. */
};

/* Before MPI starts. `folder` is where files would go. A rank that announces must go on to
 * roll_call_finish. */
void roll_call_announce(enum role role, const char *folder);
/* Inside MPI_Init's wrapper, while the program has no message pending. Gives each rank's role, to
 * be freed; or NULL, on all ranks that ask, if the roles cannot be known. */
uint8_t *roll_call_finish(uint32_t rank, uint32_t size);
/* For ranks that missed that: whether all of them come here within the time. */
bool roll_call_late(uint32_t rank, uint32_t size, const char *folder, unsigned patience_ms);
