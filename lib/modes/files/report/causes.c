#include "modes/files/report/causes.h"

#include "modes/files/report/line_time.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A transfer is small if it is under the first size, or under the second and slow as well: buffers
 * of a few kB are good enough for a local disk, but not for every file server. */
enum { ALWAYS_SMALL_BYTES = 2 << 10, SMALL_IF_SLOW_BYTES = 64 << 10 };
static const double SLOW_BYTES_PER_NS = 0.05, GOOD_BYTES_PER_NS = 1;

/* With fewer calls on a rank, their number is not what takes the time. */
enum { MANY_TRANSFERS = 50, MANY_OPENS = 20, MANY_STATS = 50, MANY_SYNCS = 5 };
enum { BYTES_WORTH_AN_OPEN = 1 << 20 };

static const double CURE_SAVES = 0.9; /* Far fewer calls are taken to leave a tenth of the time. */
static const double TUNING_SAVES = 0.5;
static const double NOTABLE_VOLUME_SHARE = 1.0 / 3; /* Of the run. */

static bool is_by(const struct used_site *site, const char *interface) {
    return strcmp(site->interface, interface) == 0;
}

static bool belong_together(const struct used_site *left, const struct used_site *right) {
    return strcmp(left->function, right->function) == 0 &&
           used_site_is_mpi(left) == used_site_is_mpi(right) &&
           is_by(left, INTERFACE_COLLECTIVE) == is_by(right, INTERFACE_COLLECTIVE);
}

static bool add_site(file_works *works, const struct used_site *site) {
    struct file_work *work = NULL;
    for (uint32_t i = 0; !work && i < works->count; i++) {
        if (works->items[i].sites.count && belong_together(works->items[i].sites.items[0], site))
            work = &works->items[i];
    }

    work = work ? work : ARRAY_ADD(*works);
    const struct used_site **slot = work ? ARRAY_ADD(work->sites) : NULL;
    if (!slot)
        return false;

    *slot = site;
    file_totals_add(&work->totals, &site->totals);
    return true;
}

/* Without each rank's values, the slowest rank is taken to be that of the costliest site. */
static void estimate_blocking(struct file_work *work, const struct summary *summary,
                              uint32_t metric) {
    struct spread first = summary_spread(summary, work->sites.items[0]->row, metric);
    work->blocking = (struct spread){.max_rank = first.max_rank};

    for (uint32_t i = 0; i < work->sites.count; i++) {
        struct spread site = summary_spread(summary, work->sites.items[i]->row, metric);
        work->blocking.min += spread_or_zero(site.min);
        work->blocking.avg += spread_or_zero(site.avg);
        work->blocking.max += spread_or_zero(site.max_rank == first.max_rank ? site.max : site.avg);
    }

    work->busy_ranks = first.ranks;
    if (work->blocking.min < work->blocking.avg / 2 && first.max_rank != PROFILE_NONE)
        rank_set_add(&work->slow_ranks, first.max_rank, first.max_rank);
}

static bool measure_blocking(struct file_work *work, const struct summary *summary,
                             uint32_t metric) {
    const struct profile *profile = summary->profile;
    profile_number *by_rank = calloc(profile->size, sizeof *by_rank);
    if (!by_rank)
        return false;

    for (uint32_t i = 0; i < work->sites.count; i++) {
        const struct profile_cell *cell =
            profile_find_cell(profile, work->sites.items[i]->row, metric);
        for (uint32_t j = 0; cell && j < profile_cell_entries(cell); j++) {
            struct rank_value entry = profile_cell_entry(cell, j);
            if (entry.rank < profile->size)
                by_rank[entry.rank] += entry.value;
        }
    }

    struct spread *all = &work->blocking;
    *all = spread_unknown();
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        uint32_t rank = profile->ranks.items[i].rank;
        profile_number ns = rank < profile->size ? by_rank[rank] : 0;
        spread_add(all, rank, ns);
        work->busy_ranks += ns > 0;
    }

    for (uint32_t rank = 0; all->min < all->avg / 2 && rank < profile->size; rank++) {
        if (by_rank[rank] > (all->avg + all->max) / 2)
            rank_set_add(&work->slow_ranks, rank, rank);
    }

    free(by_rank);
    return true;
}

static enum file_cause cause_of_transfers(const struct file_work *work,
                                          const struct used_site *site) {
    const struct file_totals *totals = &site->totals;
    profile_number transfers = file_totals_transfers(totals), bytes = file_totals_bytes(totals);
    profile_number ns = totals->times_ns[OPERATION_READ] + totals->times_ns[OPERATION_WRITE];
    bool is_slow = bytes < SLOW_BYTES_PER_NS * ns;
    bool is_small = bytes < transfers * (is_slow ? SMALL_IF_SLOW_BYTES : ALWAYS_SMALL_BYTES);
    bool are_many = file_totals_transfers(&work->totals) >= MANY_TRANSFERS * work->busy_ranks;

    if (!is_small || !are_many) {
        bool is_shared = is_by(site, INTERFACE_INDEPENDENT) && work->busy_ranks > 1;
        return is_shared && is_slow && bytes > 0 ? CAUSE_INDEPENDENT : CAUSE_NONE;
    }

    /* A file that is opened for each transfer has to be mended there. */
    if (2 * work->totals.counts[OPERATION_OPEN] >= file_totals_transfers(&work->totals))
        return CAUSE_OPENS;
    if (is_by(site, INTERFACE_UNBUFFERED))
        return CAUSE_UNBUFFERED;
    return 2 * totals->lines >= transfers ? CAUSE_FLUSHED_LINES : CAUSE_SMALL_TRANSFERS;
}

/* Fills in how much of the site's time each cause's cure would save. */
static void weigh_site(const struct file_work *work, const struct used_site *site,
                       profile_number saved_ns[CAUSES]) {
    const profile_number *ns = site->totals.times_ns, *counts = work->totals.counts;
    profile_number transfers_ns = ns[OPERATION_READ] + ns[OPERATION_WRITE];
    profile_number least_ns = file_totals_bytes(&site->totals) / GOOD_BYTES_PER_NS;

    enum file_cause cause = cause_of_transfers(work, site);
    if (cause == CAUSE_INDEPENDENT)
        saved_ns[cause] += TUNING_SAVES * transfers_ns;
    else if (cause)
        saved_ns[cause] += fmaxl(0, fminl(CURE_SAVES * transfers_ns, transfers_ns - least_ns));

    if (counts[OPERATION_OPEN] >= MANY_OPENS * work->busy_ranks &&
        file_totals_bytes(&work->totals) < BYTES_WORTH_AN_OPEN * counts[OPERATION_OPEN])
        saved_ns[CAUSE_OPENS] +=
            CURE_SAVES * (ns[OPERATION_OPEN] + ns[OPERATION_CLOSE] + ns[OPERATION_CHANGE]);
    if (counts[OPERATION_STAT] >= MANY_STATS * work->busy_ranks) {
        bool comes_with_opens = counts[OPERATION_STAT] <= 3 * counts[OPERATION_OPEN];
        saved_ns[comes_with_opens ? CAUSE_OPENS : CAUSE_STATS] += CURE_SAVES * ns[OPERATION_STAT];
    }
    if (counts[OPERATION_SYNC] >= MANY_SYNCS * work->busy_ranks)
        saved_ns[CAUSE_SYNCS] += CURE_SAVES * ns[OPERATION_SYNC];
}

/* Sets the cause whose cure saves most, and returns the share of the time that it saves. */
static profile_number choose_cure(struct file_work *work) {
    profile_number saved_ns[CAUSES] = {0}, most_ns = 0;
    for (uint32_t i = 0; i < work->sites.count; i++)
        weigh_site(work, work->sites.items[i], saved_ns);

    for (enum file_cause cause = 0; cause < CAUSES; cause++) {
        if (saved_ns[cause] > saved_ns[work->cause])
            work->cause = cause;
    }

    for (uint32_t i = 0; work->cause && i < work->sites.count; i++) {
        profile_number site_ns[CAUSES] = {0};
        weigh_site(work, work->sites.items[i], site_ns);
        if (site_ns[work->cause] > 0)
            file_totals_add(&work->culprits, &work->sites.items[i]->totals);
        if (site_ns[work->cause] > most_ns) {
            most_ns = site_ns[work->cause];
            work->culprit = work->sites.items[i];
        }
    }

    return saved_ns[work->cause] / work->totals.ns;
}

static void blame_all_sites(struct file_work *work, enum file_cause cause, profile_number ns) {
    work->cause = cause;
    work->saving_ns = ns;
    work->layers_ns = 0;
    work->culprit = work->sites.items[0];
    work->culprits = work->totals;
}

/* How long the ranks that are not slow spend in MPI or have ended, on average. A rank that writes
 * while they compute delays nobody. */
static profile_number others_idle_ns(const struct diagnosis *diagnosis,
                                     const struct file_work *work) {
    const struct profile *profile = diagnosis->profile;
    profile_number sum_ns = 0;
    uint32_t others = 0;

    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (rank_set_has(&work->slow_ranks, rank->rank) || rank->mpi_ns == PROFILE_UNMEASURED)
            continue;

        sum_ns += diagnosis->findings->run_ns - rank->run_ns + rank->mpi_ns;
        others++;
    }

    return others ? sum_ns / others : 0;
}

/* A call that is spared also spares the layers above it. Returns their time as a share of the
 * calls' own. Formatting stays, so it does not count. */
static profile_number layers_share(const struct diagnosis *diagnosis,
                                   const struct file_work *work) {
    if (!work->culprit || work->cause == CAUSE_INDEPENDENT)
        return 0;

    profile_number timed_ns = 0, text_ns = 0;
    for (uint32_t i = 0; i < work->sites.count; i++) {
        const struct used_site *site = work->sites.items[i];
        if (strcmp(site->location, work->culprit->location) == 0) {
            timed_ns += site->totals.ns;
            text_ns += site->totals.text_ns;
        }
    }

    struct line_time line =
        line_time_of(diagnosis->summary, work->culprit->function, work->culprit->location);

    /* Sampled work leaves MPI's calls out, so all that it has in such a library is a layer. */
    if (used_site_is_mpi(work->culprit)) {
        const char *library = work->culprit->library;
        bool has_layer = strcmp(library, LIBRARY_HDF5) == 0 || strcmp(library, LIBRARY_NETCDF) == 0;
        return has_layer ? line.library_ns / work->totals.ns : 0;
    }

    /* Elsewhere the line may compute or compress what it writes, hence the cap. */
    return fminl(1, fmaxl(0, line.ns - text_ns - timed_ns) / work->totals.ns);
}

static void judge(const struct diagnosis *diagnosis, struct file_work *work) {
    struct spread time = work->blocking;
    if (is_by(work->sites.items[0], INTERFACE_COLLECTIVE)) {
        time.max = work->blocking.max = time.min; /* The rest is waiting for the last rank. */
        rank_set_free(&work->slow_ranks);
    }

    profile_number cured = choose_cure(work);
    profile_number rest_of_run_ns = fmaxl(0, diagnosis->findings->run_ns - time.max);
    work->layers_ns = fminl(layers_share(diagnosis, work) * time.max, rest_of_run_ns);
    work->saving_ns = cured * (time.max + work->layers_ns);

    if (work->slow_ranks.count) {
        if (cured < CURE_SAVES / 2 && file_totals_bytes(&work->totals) > 0)
            blame_all_sites(work, CAUSE_FEW_RANKS, time.max - time.avg);
        work->saving_ns = fminl(work->saving_ns, time.min + others_idle_ns(diagnosis, work));
    } else if (work->saving_ns < diagnosis->least_ns &&
               time.max >= NOTABLE_VOLUME_SHARE * diagnosis->findings->run_ns) {
        blame_all_sites(work, CAUSE_VOLUME, TUNING_SAVES * time.max);
    }
}

file_works file_works_judge(struct diagnosis *diagnosis, const struct file_usage *usage) {
    const struct summary *summary = diagnosis->summary;
    uint32_t metric = profile_find_metric(summary->profile, METRIC_FILES_BLOCKING);
    file_works works = {0};
    for (uint32_t i = 0; i < usage->sites.count; i++) {
        if (*usage->sites.items[i].interface) /* A sum of other sites has none. */
            diagnosis->failed |= !add_site(&works, &usage->sites.items[i]);
    }

    for (uint32_t i = 0; !diagnosis->failed && i < works.count; i++) {
        struct file_work *work = &works.items[i];
        if (!(work->totals.ns >= diagnosis->least_ns))
            continue;

        if (summary->profile->has_rank_values)
            diagnosis->failed |= !measure_blocking(work, summary, metric);
        else
            estimate_blocking(work, summary, metric);

        if (work->busy_ranks)
            judge(diagnosis, work);
        diagnosis->failed |= work->slow_ranks.failed;
    }

    return works;
}

void file_works_free(file_works *works) {
    for (uint32_t i = 0; i < works->count; i++) {
        free(works->items[i].sites.items);
        rank_set_free(&works->items[i].slow_ranks);
    }
    free(works->items);
}
