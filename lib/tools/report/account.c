#include "tools/report/account.h"

#include "summary/waiting.h"
#include "tools/report/mode.h"

#include <math.h>

static const struct account_kind computing = {"computing", "computing", false, false};
static const struct account_kind waiting = {"mpi_waiting", "MPI waiting", true, true};
static const struct account_kind transfer = {"mpi_transfer", "MPI transfer", true, true};
static const struct account_kind unsplit_mpi = {"mpi", "in MPI", true, false};
const struct account_kind account_queueing = {"queueing", "queueing for a CPU", false, false};

static void append(struct account *account, const struct account_kind *kind, profile_number ns) {
    account->parts[account->count++] = (struct account_part){kind, ns};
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
    } else {
        append(&account, &unsplit_mpi, mpi_ns);
    }

    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->add_to_account)
            (*mode)->add_to_account(&account, summary);
    }

    return account;
}

static bool is_in_source(const struct account_part *part, enum account_source source) {
    return source == ACCOUNT_FROM_ALL || part->kind->in_mpi == (source == ACCOUNT_FROM_MPI);
}

void account_add(struct account *account, const struct account_kind *kind, profile_number ns,
                 enum account_source source) {
    profile_number source_ns = 0;
    for (uint32_t i = 0; i < account->count; i++) {
        if (account->parts[i].kind == kind)
            return;
        if (is_in_source(&account->parts[i], source))
            source_ns += account->parts[i].ns;
    }

    if (!(ns >= 0) || !(source_ns > 0) || account->count == ACCOUNT_PART_LIMIT)
        return;

    ns = fminl(ns, source_ns);
    for (uint32_t i = 0; i < account->count; i++) {
        if (is_in_source(&account->parts[i], source))
            account->parts[i].ns *= 1 - ns / source_ns;
    }

    append(account, kind, ns);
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
