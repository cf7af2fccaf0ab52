/* The POP metrics; share/doc/report.md and openmp.md give their formulas. */
#pragma once

#include "profile/profile.h"

struct efficiency {
    bool known;
    double parallel; /* The share of all threads' time in which they computed. */
    double mpi, load_balance, communication;

    /* The rest is set only if some rank ran a team of several threads. */
    bool has_teams;
    uint32_t hosts;
    double between_hosts, within_hosts; /* Their product is the load balance. */
    double teams, serialization, team_balance, scheduling;
};

/* Of all ranks. Not known if memory runs out. */
struct efficiency efficiency_of(const struct profile *profile);
