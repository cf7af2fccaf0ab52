/* Puts a rank's ending into words. */
#pragma once

#include "modes/hangs/crash_ranks.h"

/* Adds what follows "Rank 3 ", such as "got SIGSEGV (a bad memory access)". Ranks that failed in
 * the same way get the same words. Returns the advice. */
const char *words_add_ending(struct text *text, struct ended_ranks *ranks,
                             const struct ended_rank *rank);
/* Adds "It had 2.10 GB of memory, and ... was in use." */
void words_add_memory(struct text *text, const struct vitals *vitals);

#define ADVICE_FOR_EXCEPTION                                                                    \
    "Mend what raises it. Under `python -m mpi4py`, an exception ends the whole job, where it " \
    "would otherwise leave the other ranks waiting"
#define ADVICE_FOR_MEMORY                                                                       \
    "Look for a leak or an oversized array in that rank, run fewer ranks on each node, or ask " \
    "for more memory"
