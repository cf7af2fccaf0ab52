/* Rank 0 of a real run, as the first rank of a larger job. */
#pragma once

#include "profile/profile.h"

/* The profile of a run of several ranks, from its file or from its ranks' parts. */
struct profile *recorded_read(char *const *paths, size_t count);

/* `into` is empty but for its size. Sampled rows that no other rank of the run has are taken to be
 * found on no other rank of the job either, which is the worst case for the merge. */
void recorded_copy_first_rank(struct profile *into, const struct profile *recorded);
