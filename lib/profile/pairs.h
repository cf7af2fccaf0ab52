/* The matrix, for the files of this folder. */
#pragma once

#include "profile/profile.h"

/* Sorts the pairs, joins equal ones, and doubles the blocks until the budget holds. */
void pairs_apply_budget(struct profile *profile);
/* Adds the pairs of `from`. Until the budget is applied, they may be out of order and repeated. */
void pairs_merge(struct profile *into, const struct profile *from);
