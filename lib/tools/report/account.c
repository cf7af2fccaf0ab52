#include "tools/report/account.h"

#include "profile/stacks.h"
#include "summary/functions.h"
#include "summary/usage.h"
#include "summary/waiting.h"
#include "tools/report/mode.h"

#include <math.h>

static const struct account_kind computing = {"computing", "computing", false, false};
static const struct account_kind waiting = {"mpi_waiting", "MPI waiting", true, true};
static const struct account_kind transfer = {"mpi_transfer", "MPI transfer", true, true};
static const struct account_kind polling = {"mpi_polling", "MPI polling", true, false};
static const struct account_kind unsplit_mpi = {"mpi", "in MPI", true, false};
const struct account_kind account_asleep = {"asleep", "asleep or blocked", false, true};
const struct account_kind account_queueing = {"queueing", "queueing for a CPU", false, false};

static void append(struct account *account, const struct account_kind *kind, profile_number ns) {
    for (uint32_t i = 0; i < account->count; i++) {
        if (account->parts[i].kind == kind) {
            account->parts[i].ns += ns;
            return;
        }
    }

    account->parts[account->count++] = (struct account_part){kind, ns};
}

/* No single poll waits, but most of them transfer nothing either. */
static void split_polling(struct account *account, const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    profile_number ns = 0;

    for (uint32_t row = nodes[summary->functions].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (functions_role(nodes[row].name) == ROLE_POLLING)
            ns += spread_or_zero(summary_spread(summary, row, summary->time_metric).avg);
    }

    if (ns > 0)
        account_split(account, &polling, ns);
}

/* A rank cannot have computed for longer than all its threads had a CPU. What it did not spend in
 * the queue for one, it was blocked. */
static void split_time_off_cpu(struct account *account, const struct summary *summary) {
    const double least_share = 0.05; /* The CPU time is not counted over exactly the same run. */
    profile_number cpu_ns = account->run_ns * usage_share_of_time(summary, METRIC_CPU);
    profile_number queued_ns =
        account->run_ns * spread_or_zero(usage_share_of_time(summary, METRIC_QUEUED));

    profile_number ns = fminl(account->parts[0].ns - cpu_ns, account->run_ns - cpu_ns - queued_ns);
    if (ns > least_share * account->run_ns)
        account_split(account, &account_asleep, ns);
}

struct account account_of(const struct summary *summary) {
    struct account account = {.run_ns = summary->time.avg};
    if (isnan(summary->mpi_share) || !(account.run_ns > 0))
        return account;

    profile_number mpi_ns = fmin(fmax(summary->mpi_share, 0), 1) * account.run_ns;
    append(&account, &computing, account.run_ns - mpi_ns);

    struct waiting split = waiting_of_run(summary);
    if (split.known && summary->profile->size > 1) {
        profile_number waiting_ns = fminl(fmaxl(split.waiting_ns, 0), mpi_ns);
        append(&account, &waiting, waiting_ns);
        append(&account, &transfer, mpi_ns - waiting_ns);
        split_polling(&account, summary);
    } else {
        append(&account, &unsplit_mpi, mpi_ns);
    }

    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->add_to_account)
            (*mode)->add_to_account(&account, summary);
    }

    split_time_off_cpu(&account, summary);
    return account;
}

/* Returns how much there was to take. */
static profile_number take(struct account *account, bool in_mpi, profile_number ns) {
    profile_number side_ns = 0;
    for (uint32_t i = 0; i < account->count; i++)
        side_ns += account->parts[i].kind->in_mpi == in_mpi ? account->parts[i].ns : 0;

    ns = fminl(ns, side_ns);
    for (uint32_t i = 0; ns > 0 && i < account->count; i++) {
        if (account->parts[i].kind->in_mpi == in_mpi)
            account->parts[i].ns *= 1 - ns / side_ns;
    }

    return ns;
}

void account_add(struct account *account, const struct account_kind *kind,
                 profile_number outside_mpi_ns, profile_number in_mpi_ns) {
    for (uint32_t i = 0; i < account->count; i++) {
        if (account->parts[i].kind == kind)
            return;
    }

    bool has_room = account->count && account->count < ACCOUNT_PART_LIMIT;
    if (has_room && outside_mpi_ns >= 0 && in_mpi_ns >= 0)
        append(account, kind,
               take(account, false, outside_mpi_ns) + take(account, true, in_mpi_ns));
}

void account_add_queueing(struct account *account, const struct summary *summary, double queued,
                          double in_mpi) {
    const double least_for_samples = 0.2; /* Less would be lost in their error. */
    profile_number ns = queued * account->run_ns, in_mpi_ns = ns * in_mpi;

    /* An MPI that gives its CPU away while it waits does most of the queueing. Samples then find
     * it at work for far less time than its calls last. */
    uint32_t stacks = profile_find_table(summary->profile, TABLE_USER_STACKS);
    if (queued >= least_for_samples && stacks != PROFILE_NONE) {
        profile_number sampled_ns =
            spread_or_zero(summary_total(summary, stacks, METRIC_SAMPLED_MPI)) / summary->ranks;
        profile_number off_cpu_ns =
            summary->mpi_share * account->run_ns - (1 - queued) * sampled_ns;
        in_mpi_ns = fminl(ns, fmaxl(in_mpi_ns, off_cpu_ns));
    }

    account_add(account, &account_queueing, ns - in_mpi_ns, in_mpi_ns);
}

static void split_part(struct account *account, const struct account_kind *from,
                       const struct account_kind *kind, profile_number ns) {
    if (account->count == ACCOUNT_PART_LIMIT || !(ns >= 0))
        return;

    for (uint32_t i = 0; i < account->count; i++) {
        struct account_part *whole = &account->parts[i];
        if (whole->kind == from || (from->in_mpi && whole->kind == &unsplit_mpi)) {
            ns = fminl(ns, whole->ns);
            whole->ns -= ns;
            append(account, kind, ns);
            return;
        }
    }
}

void account_split(struct account *account, const struct account_kind *kind, profile_number ns) {
    split_part(account, kind->in_mpi ? &transfer : &computing, kind, ns);
}

void account_split_waiting(struct account *account, const struct account_kind *kind,
                           profile_number ns) {
    split_part(account, &waiting, kind, ns);
}

/* The running total is what is rounded, so the errors cannot add up. */
void account_round(const struct account *account, uint32_t permille[ACCOUNT_PART_LIMIT]) {
    profile_number total_ns = 0;
    uint32_t given = 0;

    for (uint32_t i = 0; i < account->count; i++) {
        total_ns += account->parts[i].ns;
        permille[i] = (uint32_t)spread_count(1000 * total_ns / account->run_ns) - given;
        given += permille[i];
    }
}
