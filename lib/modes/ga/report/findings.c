#include "modes/ga/report/findings.h"

#include "modes/ga/report/arrays.h"

#include <math.h>
#include <stdlib.h>

static const struct finding_kind hot_array_finding = {"hot_array", "A costly global array"};
static const struct finding_kind hot_owner_finding = {"hot_owner",
                                                      "One owner serves a global array"};

/* Whether its busiest owner holds far more than a fair share of the bytes that were moved. */
static bool has_hot_owner(const struct array_use *use, double owner_share, uint32_t ranks) {
    double fair_share = (use->busiest.last - use->busiest.first + 1.0) / ranks;
    return owner_share >= fmin(0.9, fmax(0.25, 3 * fair_share));
}

static void report_array(struct diagnosis *diagnosis, const struct array_use *use) {
    uint32_t ranks = diagnosis->summary->ranks;
    profile_number time_ns = spread_or_zero(use->time_ns) / ranks;
    double remote = (double)(use->remote_bytes / array_bytes(use));
    double share = (double)(use->busiest.bytes / array_bytes(use));

    /* Either cure is taken to halve the time of the traffic that it concerns. */
    struct finding *finding;
    if (has_hot_owner(use, share, ranks))
        finding = diagnosis_report(diagnosis, &hot_owner_finding, PROFILE_ROOT, time_ns * share / 2,
                                   "Spread the busy part over more ranks, with smaller or cyclic "
                                   "blocks; take several tasks at a time from a shared counter");
    else
        finding =
            diagnosis_report(diagnosis, &hot_array_finding, PROFILE_ROOT, time_ns * remote / 2,
                             "Move larger patches, keep those that are used again, overlap "
                             "with NbGet, or give ranks the work whose data they own");
    if (!finding)
        return;

    diagnosis_explain(diagnosis, time_ns);
    evidence_add(finding, "'{name}' takes {time} a rank, in {count} operations of {bytes} each. ",
                 use->name, (double)time_ns, (double)use->operations,
                 (double)(array_bytes(use) / use->operations));

    if (finding->kind == &hot_owner_finding) {
        rank_set_add(&finding->ranks, use->busiest.first, use->busiest.last);
        evidence_add(finding, "{share} of those bytes are held by {ranks}.", share);
    } else {
        evidence_add(finding, "{share} of those bytes are remote.", remote);
    }
}

void find_hot_arrays(struct diagnosis *diagnosis) {
    array_uses uses;
    diagnosis->failed |= !arrays_list(&uses, diagnosis->summary);

    for (uint32_t i = 0; i < uses.count && i < FINDINGS_LIMIT; i++) {
        if (uses.items[i].remote_bytes > 0)
            report_array(diagnosis, &uses.items[i]);
    }

    free(uses.items);
}
