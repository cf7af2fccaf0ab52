#include "modes/ga/report/findings.h"

#include "modes/ga/report/arrays.h"

#include <math.h>
#include <stdlib.h>

static const struct finding_kind hot_array_finding = {"hot_array", "A costly global array"};
static const struct finding_kind hot_owner_finding = {"hot_owner",
                                                      "One owner serves a global array"};

static void judge(struct diagnosis *diagnosis, const struct array_use *use) {
    uint32_t ranks = diagnosis->summary->ranks;
    profile_number time_ns = spread_or_zero(use->time_ns) / ranks;
    double remote = (double)(use->remote_bytes / array_bytes(use));
    double share = (double)(use->busiest.bytes / array_bytes(use));
    double fair = (use->busiest.last - use->busiest.first + 1.0) / ranks;
    bool lopsided = share >= fmin(0.9, fmax(0.25, 3 * fair));

    /* Either cure is taken to halve the time of the traffic that it concerns. */
    profile_number saving_ns = time_ns * (lopsided ? share : remote) / 2;
    struct finding *finding = diagnosis_report(
        diagnosis, lopsided ? &hot_owner_finding : &hot_array_finding, PROFILE_ROOT, saving_ns,
        lopsided ? "Spread the busy part over more ranks, with smaller or cyclic blocks; take "
                   "several tasks at a time from a shared counter"
                 : "Move larger patches, keep those that are used again, overlap with NbGet, or "
                   "give ranks the work whose data they own");
    if (!finding)
        return;

    diagnosis_explain(diagnosis, time_ns);
    evidence_add(finding, "'{name}' takes {time} a rank, in {count} operations of {bytes} each. ",
                 use->name, (double)time_ns, (double)use->operations,
                 (double)(array_bytes(use) / use->operations));

    if (lopsided) {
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
            judge(diagnosis, &uses.items[i]);
    }

    free(uses.items);
}
