/* What some ranks run that others never do, from their sampled stacks and their call sites. */
#pragma once

#include "profile/profile.h"
#include "table/rank_set.h"

/* Times are those of the average rank. */
struct own_code {
    profile_number work_ns;  /* Sampled outside MPI. */
    profile_number own_ns;   /* Of that, in functions or regions that the others never enter. */
    profile_number lines_ns; /* Of that, on lines of one function that the others never reach. */
    uint32_t main_row;       /* Of TABLE_USER_STACKS: the costliest own row, or PROFILE_NONE. */

    /* These count only call sites that the others never call, and that are used repeatedly. */
    bool has_sites, has_collectives;
    bool hands_out;   /* One of them only sends data. */
    double mpi_share; /* Their part of the time at all sites. */
};

/* Sets `failed` when memory runs out. */
struct own_code own_code_of(const struct profile *profile, const struct rank_set *ranks,
                            const struct rank_set *others, bool *failed);
/* Whether a row of TABLE_CALLSITES is called again and again, and involves other ranks. */
bool own_code_site_matters(const struct profile *profile, uint32_t site);
