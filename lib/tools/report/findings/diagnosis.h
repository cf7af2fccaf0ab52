/* What the rules behind the findings share. Times are ns, averaged over ranks. */
#pragma once

#include "summary/functions.h"
#include "tools/report/findings/findings.h"

/* Ranks that queue for a CPU for this share of the run are `crowded`. */
#define CROWDED_QUEUEING 0.2
/* An MPI call that takes less on average is not waiting for another rank's work. */
#define BRIEF_CALL_NS 20e3
/* Joining calls, or making them less often, is taken to leave a tenth of them. */
#define BATCHING_SAVES 0.9

struct diagnosis {
    const struct summary *summary;
    const struct profile *profile;
    struct findings *findings;
    bool failed;
    bool crowded; /* Ranks share cores, which makes them wait whatever the program does. */

    profile_number jitter_ns; /* How unevenly the scheduler may then have treated them. */
    profile_number least_ns;  /* The smallest saving that makes a finding. */
    uint8_t *roles;           /* By node; ROLES for one that is no MPI call. */
    profile_number role_ns[ROLES], role_transfer_ns[ROLES];
    /* Time in which ranks may have stood idle, and how much of it has a known cause. Rules run
     * causes first, so that the calls where ranks wait are not blamed for it again. */
    profile_number idle_ns, explained_ns;
    profile_number message_cost_ns; /* Of point-to-point time, what a finding has claimed. */
    /* What all ranks write to regular files, if a mode has measured that. */
    struct {
        bool is_known;
        profile_number bytes, ns;
    } file_output;
    profile_number file_ns; /* Likewise, all ranks' time in any calls on such files. */
    /* If ranks run different code, a view of each set that is to be compared only within itself. */
    ARRAY(struct summary) peers;
};

/* Adds a finding for the caller to complete, or returns NULL if the saving is too small. The
 * advice has no full stop. */
struct finding *diagnosis_report(struct diagnosis *diagnosis, const struct finding_kind *kind,
                                 uint32_t node, profile_number saving_ns, const char *advice);
/* The same whatever the saving, which may be NaN. */
struct finding *diagnosis_add(struct diagnosis *diagnosis, const struct finding_kind *kind,
                              uint32_t node, profile_number saving_ns, const char *advice);
/* For STAGE_MACHINE. The sets must not overlap, and together have all ranks. */
void diagnosis_add_peers(struct diagnosis *diagnosis, const struct rank_set *ranks);
/* The view of the ranks that this one is compared with. */
const struct summary *diagnosis_peers_of(const struct diagnosis *diagnosis, uint32_t rank);
/* Accounts for up to `ns` of the idle time that is still unexplained, and returns how much. */
profile_number diagnosis_explain(struct diagnosis *diagnosis, profile_number ns);
/* Of `ns` in some MPI calls, what earlier findings do not account for. All the waiting that they
 * explain may have been in these calls. It is counted twice, because totals understate an imbalance
 * that varies from step to step. */
profile_number diagnosis_unexplained_ns(const struct diagnosis *diagnosis, profile_number ns,
                                        profile_number transfer_ns);
struct spread diagnosis_time(const struct diagnosis *diagnosis, uint32_t node);
struct spread diagnosis_calls(const struct diagnosis *diagnosis, uint32_t node);
/* The value of a numeric global; 0 if there is none. */
double diagnosis_global(const struct diagnosis *diagnosis, const char *name);
/* The way into and out of so many of a rank's MPI calls. It counts as work, but goes with them. */
profile_number diagnosis_untimed_ns(const struct diagnosis *diagnosis, profile_number calls);
/* Some of the calls in the tree, for the average rank. Start from {0}. */
struct calls {
    profile_number count, ns;
    uint32_t costliest; /* PROFILE_ROOT while there is none. */
    profile_number costliest_ns;
};

void diagnosis_add_calls(const struct diagnosis *diagnosis, struct calls *calls, uint32_t node);
/* The call in the tree that has most of a role's time, or PROFILE_ROOT. */
uint32_t diagnosis_costliest(const struct diagnosis *diagnosis, enum function_role role);

/* Adds to a finding's evidence. Each of these in `format` takes a double: {time} in ns, {bytes},
 * {count}, {share} from 0 to 1 and {factor}. {name} takes a string; {ranks} and {Ranks}, which are
 * the finding's, take nothing. */
void evidence_add(struct finding *finding, const char *format, ...);

/* The rules that need no mode. rules.c runs them. */
void find_file_io(struct diagnosis *diagnosis);
void find_uneven_work(struct diagnosis *diagnosis);
/* A part of that: whether one node or rank, which are the `slow` ones, accounts for it. */
bool find_slow_hardware(struct diagnosis *diagnosis, const struct rank_set *slow);
void find_hot_spot(struct diagnosis *diagnosis);
void find_small_messages(struct diagnosis *diagnosis);
void find_polling(struct diagnosis *diagnosis);
void find_blocked_time(struct diagnosis *diagnosis);
void find_repeated_setup(struct diagnosis *diagnosis);
void find_one_sided(struct diagnosis *diagnosis);
void find_declared(struct diagnosis *diagnosis);
void find_overhead(struct diagnosis *diagnosis);
