/* The table of MPI functions. */
#pragma once

#include "profile/profile.h"

/* Gives a profile that has MPI calls but no TABLE_FUNCTIONS, as Caliper's have, that table:
 * calls and time summed over the tree, with extremes only where they can be known. */
void functions_add_table(struct profile *profile);
/* Whether that function starts or ends MPI, and so lies outside the run time. */
bool functions_outside_run(const char *name);
