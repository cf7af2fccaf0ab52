/* The table of MPI functions. */
#pragma once

#include "profile/profile.h"

/* Gives a profile that has MPI calls but no TABLE_FUNCTIONS, as Caliper's have, that table:
 * calls and time summed over the tree, with extremes only where they can be known. */
void functions_add_table(struct profile *profile);

/* What a function's time can be spent on. */
enum function_role {
    ROLE_OUTSIDE_RUN,
    ROLE_COLLECTIVE, /* Blocks until other ranks arrive, as do the next two. */
    ROLE_BLOCKING,   /* Point-to-point calls, and the completion of any request. */
    ROLE_SYNCHRONISING,
    ROLE_POSTING, /* Starts a point-to-point message. */
    ROLE_POLLING,
    ROLE_FILE,
    ROLE_LOCAL,
    ROLES
};

enum function_role functions_role(const char *name);
/* These move one number. Their role is local, but some MPIs hold them until their target answers.
 */
bool functions_is_atomic(const char *name);
