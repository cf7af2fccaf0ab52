/* What mpiexec or srun tells a process before MPI has started. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Rank 0 of 1 without a launcher, or if the job is larger than `most_ranks`. Returns false if the
 * launcher tells the rank alone: `size` is then the least that it can be. */
bool launcher_rank(uint32_t *rank, uint32_t *size, uint32_t most_ranks);
