/* A *role* is a set of ranks that run other code than the rest. share/doc/communicators.md says how
 * they are recognised. */
#pragma once

#include "summary/summary.h"
#include "table/rank_set.h"

enum { ROLE_LIMIT = 16 };

struct role {
    struct rank_set ranks;
    struct text name;      /* Printable. */
    const char *program;   /* NULL unless the job has several. */
    uint32_t main_row;     /* As in own_code.h. */
    struct spread work;    /* Time outside MPI. */
    profile_number run_ns; /* Of its average rank. */
    bool only_coordinates; /* It is one rank that mostly waits for the others, such as a master. */
};

struct roles {
    uint32_t count;              /* 0 if all ranks run the same code; never 1. */
    struct role all[ROLE_LIMIT]; /* By their first ranks. */
    bool failed;                 /* Memory ran out. */
};

/* Of all ranks, whichever is in view. */
void roles_find(struct roles *roles, const struct summary *summary);
void roles_free(struct roles *roles);
/* The one whose average rank works most. */
const struct role *roles_busiest(const struct roles *roles);
/* NULL if none has it. */
const struct role *roles_of_rank(const struct roles *roles, uint32_t rank);
