/* The account of a run: parts that do not overlap, and add up to the average rank's run time. */
#pragma once

#include "summary/summary.h"

struct account_kind {
    const char *key;   /* In JSON. */
    const char *label; /* For people. */
    bool in_mpi;       /* It is time inside MPI calls. */
    bool is_estimate;
};

/* Several modes can measure this one. */
extern const struct account_kind account_asleep, account_queueing;

enum { ACCOUNT_PART_LIMIT = 16 };

struct account {
    profile_number run_ns;
    uint32_t count; /* 0 if the run's MPI time is not known. */
    struct account_part {
        const struct account_kind *kind;
        profile_number ns;
    } parts[ACCOUNT_PART_LIMIT];
};

/* The account of the ranks in view, with the parts that modes add. */
struct account account_of(const struct summary *summary);

/* For a mode's `add_to_account`. Makes a new part of time that has so far been counted outside MPI,
 * and of time that has been counted inside. Each is taken in proportion from the parts on its side.
 * Does nothing if either is NaN, or an earlier mode has added that kind. */
void account_add(struct account *account, const struct account_kind *kind,
                 profile_number outside_mpi_ns, profile_number in_mpi_ns);

/* Adds `queued` of the run as queueing for a CPU, of which at least the share `in_mpi` was there.
 */
void account_add_queueing(struct account *account, const struct summary *summary, double queued,
                          double in_mpi);

/* Like account_add, for a time that is known to be all computing or, if the kind is `in_mpi`, all
 * transfer. It is taken from that part alone. */
void account_split(struct account *account, const struct account_kind *kind, profile_number ns);

/* The same for a time that is all waiting in MPI. */
void account_split_waiting(struct account *account, const struct account_kind *kind,
                           profile_number ns);

/* Each part's share in tenths of a percent, rounded so that they add up to 1,000. */
void account_round(const struct account *account, uint32_t permille[ACCOUNT_PART_LIMIT]);
