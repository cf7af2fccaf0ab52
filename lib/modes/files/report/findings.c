#include "modes/files/report/findings.h"

#include "modes/files/report/wording.h"

#include <math.h>
#include <string.h>

/* Removes the finding that was made from the times of MPI's file calls alone, and returns its call.
 */
static uint32_t remove_mpi_finding(struct diagnosis *diagnosis) {
    struct findings *findings = diagnosis->findings;
    for (uint32_t i = 0; i < findings->all.count; i++) {
        uint32_t node = findings->all.items[i].node;
        if (findings->all.items[i].kind == &file_io_finding) {
            findings_remove(findings, i);
            return node;
        }
    }

    return PROFILE_ROOT;
}

/* How much longer than the average the rank spends on files outside MPI, in and beneath a region.
 */
static profile_number excess_in(const struct diagnosis *diagnosis, uint32_t region, uint32_t rank) {
    const struct profile *profile = diagnosis->profile;
    uint32_t metric = profile_find_metric(profile, METRIC_FILES_BLOCKING);
    profile_number excess_ns = 0;

    for (uint32_t node = region; node != PROFILE_NONE; node = profile_walk(profile, region, node)) {
        struct spread time = summary_spread(diagnosis->summary, node, metric);
        if (profile_is_mpi(profile, node) || !time.ranks)
            continue;

        profile_number own_ns = time.max_rank == rank ? time.max : time.min;
        if (profile->has_rank_values)
            own_ns = spread_of_cell(profile_find_cell(profile, node, metric), rank).sum;
        excess_ns += spread_or_zero(own_ns) - spread_or_zero(time.avg);
    }

    return excess_ns;
}

/* Removes the uneven work that is mostly this work, and returns the region of the last. */
static uint32_t remove_symptoms(struct diagnosis *diagnosis, const struct file_work *work) {
    struct findings *findings = diagnosis->findings;
    uint32_t region = PROFILE_ROOT;

    for (uint32_t i = findings->all.count; i-- > 0;) {
        const struct finding *uneven = &findings->all.items[i];
        uint32_t rank = uneven->slowest_rank;
        if (!finding_is_uneven_work(uneven) ||
            (rank != work->blocking.max_rank && !rank_set_has(&work->slow_ranks, rank)))
            continue;

        if (excess_in(diagnosis, uneven->node, rank) >= uneven->saving_ns / 2) {
            region = uneven->node;
            findings_remove(findings, i);
        }
    }

    return region;
}

static bool is_finding(const struct diagnosis *diagnosis, const struct file_work *work) {
    bool is_mostly_text = work->totals.text_ns > work->totals.ns;
    return work->cause && work->saving_ns >= diagnosis->least_ns && !is_mostly_text;
}

static void report(struct diagnosis *diagnosis, const struct file_work *work, uint32_t node) {
    struct finding *finding = diagnosis_add(diagnosis, &file_io_finding, node, work->saving_ns, "");
    if (!finding)
        return;

    rank_set_add_all(&finding->ranks, &work->slow_ranks);
    if (finding->ranks.count)
        finding->slowest_rank = work->blocking.max_rank;
    file_work_describe(finding, work, diagnosis);
}

static void note_output(struct diagnosis *diagnosis, const struct file_usage *usage) {
    const struct summary *summary = diagnosis->summary;
    uint32_t table = profile_find_table(summary->profile, TABLE_FILES);
    diagnosis->file_output.is_known = true;
    diagnosis->file_output.bytes =
        spread_or_zero(summary_total(summary, table, METRIC_MISSED_WRITTEN));

    for (uint32_t i = 0; i < usage->files.count; i++) {
        const struct file_totals *totals = &usage->files.items[i].totals;
        diagnosis->file_output.bytes += totals->bytes[OPERATION_WRITE];
        diagnosis->file_output.ns += totals->times_ns[OPERATION_WRITE];
        diagnosis->file_ns += totals->ns;
    }
}

void find_costly_files(struct diagnosis *diagnosis) {
    if (!file_usage_was_measured(diagnosis->summary))
        return;

    struct file_usage usage = file_usage_read(diagnosis->summary);
    file_works works = file_works_judge(diagnosis, &usage);
    uint32_t mpi_call = remove_mpi_finding(diagnosis);
    note_output(diagnosis, &usage);

    for (uint32_t i = 0; i < works.count; i++) {
        const struct file_work *work = &works.items[i];
        if (!is_finding(diagnosis, work))
            continue;

        if (used_site_is_mpi(work->culprit)) {
            report(diagnosis, work, work->cause == CAUSE_OPENS ? PROFILE_ROOT : mpi_call);
            mpi_call = PROFILE_ROOT; /* It is the costliest, as this work is. */
        } else {
            report(diagnosis, work, remove_symptoms(diagnosis, work));
        }
    }

    diagnosis->failed |= usage.failed;
    file_works_free(&works);
    file_usage_free(&usage);
}

/* The costliest work in the finding's function, or NULL. */
static const struct file_work *work_of(const file_works *works, const struct finding *finding,
                                       bool with_mpi) {
    for (uint32_t i = 0; i < works->count; i++) {
        const struct file_work *work = &works->items[i];
        if (work->sites.count && (with_mpi || !used_site_is_mpi(work->sites.items[0])) &&
            strcmp(work->sites.items[0]->function, text_string(&finding->code.function)) == 0)
            return work;
    }

    return NULL;
}

/* Whether the time that samples saw has been measured and judged. An imbalance that they blamed on
 * files stays, unless a measured finding has its function. */
static bool is_overruled(const struct diagnosis *diagnosis, const struct finding *sampled,
                         const struct file_work *work) {
    if (is_finding(diagnosis, work))
        return true;
    return !sampled->ranks.count && work->totals.ns > work->totals.text_ns &&
           work->totals.ns / diagnosis->summary->ranks >= sampled->saving_ns / 2;
}

static bool is_sampled_file_finding(const struct finding *finding) {
    return finding->kind == &file_io_finding && !finding->file.length;
}

/* The layers above a call can cost more than the call, as they do in Python and HDF5. Samples then
 * find uneven work, or file I/O, at the very line that a measured finding has. */
static bool repeats_file_finding(const struct findings *findings, const struct finding *sampled) {
    for (uint32_t i = 0; i < findings->all.count; i++) {
        const struct finding *other = &findings->all.items[i];
        if (other->file.length && other->code.location.length &&
            other->saving_ns >= sampled->saving_ns / 4 &&
            strcmp(other->code.location.bytes, text_string(&sampled->code.location)) == 0)
            return true;
    }

    return false;
}

static void remove_repeats(struct findings *findings) {
    for (uint32_t i = findings->all.count; i-- > 0;) {
        const struct finding *finding = &findings->all.items[i];
        bool is_sampled = finding_is_uneven_work(finding) || is_sampled_file_finding(finding);
        if (is_sampled && repeats_file_finding(findings, finding))
            findings_remove(findings, i);
    }
}

void complete_sampled_findings(struct diagnosis *diagnosis) {
    struct findings *findings = diagnosis->findings;
    remove_repeats(findings);

    struct file_usage usage = file_usage_read(diagnosis->summary);
    file_works works = file_works_judge(diagnosis, &usage);

    for (uint32_t i = findings->all.count; i-- > 0;) {
        struct finding *finding = &findings->all.items[i];
        if (!is_sampled_file_finding(finding))
            continue;

        /* Samples leave out the time in MPI-IO, but its files may be the ones that are meant. */
        const struct file_work *measured = work_of(&works, finding, false);
        const struct file_work *named = work_of(&works, finding, true);
        if (measured && is_overruled(diagnosis, finding, measured))
            findings_remove(findings, i);
        else if (named && file_totals_bytes(&named->totals) > 0)
            file_work_name_file(finding, named);
    }

    diagnosis->failed |= usage.failed;
    file_works_free(&works);
    file_usage_free(&usage);
}
