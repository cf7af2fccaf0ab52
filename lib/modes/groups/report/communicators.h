/* A run's communicators. The profile may have several rows for one, because its members made it in
 * different places or gave it different names, and for those that a loop made with changing
 * members. Such rows are joined here. */
#pragma once

#include "summary/summary.h"
#include "table/rank_set.h"

/* Sums over the ranks in view. */
struct communicator_use {
    const char *function; /* The MPI function; NULL for the total of all. */
    profile_number ns, calls, bytes_sent, bytes_received;
};

struct listed_communicator {
    const char *name;                       /* MPI's, or "". */
    const char *call, *function, *location; /* That made it; each may be "". */
    uint32_t size;                          /* 0 if it varies. */
    uint64_t made;                          /* The most that a rank was a member of. */

    uint32_t member_count;
    struct rank_set members; /* Empty if a large job's profile does not tell which they are. */

    struct communicator_use total;
    profile_number most_ns;                   /* On one member; NaN if it is not known. */
    ARRAY(struct communicator_use) functions; /* Costliest first. */
};

struct communicators {
    ARRAY(struct listed_communicator) all; /* Costliest first. */
    struct arena strings;
    bool failed; /* Memory ran out. */
};

void communicators_list(struct communicators *communicators, const struct summary *summary);
void communicators_free(struct communicators *communicators);
/* Adds MPI's name for it, else "MPI_Comm_split in setup (a.c:12)". It is shortened unless `whole`.
 */
void communicator_add_name(struct text *text, const struct listed_communicator *communicator,
                           bool whole);
