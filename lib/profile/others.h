/* Summing the nodes that a budget does not keep into PROFILE_OTHERS, so that totals stay exact. */
#pragma once

#include "profile/budget.h"

/* Moves the trees of `from` into the empty `into`, and leaves `from` fit only to give its facts.
 * Returns where each node went, in an array that the caller frees, or NULL if memory ran out. */
uint32_t *others_move_trees(struct profile *into, struct profile *from,
                            const struct selection *selection);
