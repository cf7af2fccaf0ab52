#include "modes/sampling/report/blame_allocation.h"

#include "base/patterns.h"
#include "modes/sampling/code.h"
#include "modes/sampling/report/system_time.h"
#include "summary/usage.h"

#include <math.h>

static const struct finding_kind allocation_finding = {"allocation", "Memory allocation"};

#define REUSE_ADVICE "Allocate once, outside the loop, and use the memory again"
#define KEEP_ADVICE \
    REUSE_ADVICE ". Or have libc keep it: set MALLOC_MMAP_MAX_=0 and MALLOC_TRIM_THRESHOLD_=-1"

/* A fault takes up to 3 us for 4 KiB on a virtual machine. The kernel's other time is not theirs.
 */
static const double LONGEST_BYTE_NS = 0.75;
/* Memory is used afresh this many times over, and that takes this share of the time. */
static const double LEAST_TURNOVER = 4, LEAST_SHARE = 0.15;
/* Faults have other causes too, such as fork. Unmapping takes at least this share of their time. */
static const double LEAST_UNMAPPING = 0.03;

/* MPI may have put its own functions in the place of libc's, so several can be on one stack. */
static profile_number unmapping_ns(const struct summary *summary) {
    static const char *const calls[] = {"*munmap*", "*brk*", "*madvise*", NULL};
    const struct profile *profile = summary->profile;
    uint32_t table = code_table(summary, TABLE_SAMPLED);
    profile_number ns = 0;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        if (profile->nodes.items[row].parent == table &&
            patterns_match(calls, profile->nodes.items[row].name))
            ns = fmaxl(ns, spread_or_zero(summary_total(summary, row, METRIC_SAMPLED)));
    }

    return ns / summary->ranks;
}

/* Of the time in file calls, some is off the CPU, and a third of the rest is taken to be libc's or
 * MPI's own. */
static profile_number kernel_ns_apart_from_files(const struct diagnosis *diagnosis) {
    const struct summary *summary = diagnosis->summary;
    profile_number kernel_ns = spread_or_zero(usage_of(summary, METRIC_KERNEL).avg);
    profile_number cpu_ns = spread_or_zero(usage_of(summary, METRIC_CPU).avg);
    profile_number off_cpu_ns = fmaxl(0, summary->time.avg - cpu_ns);

    profile_number files_ns = fmaxl(0, diagnosis->file_ns / summary->ranks - off_cpu_ns);
    return fmaxl(0, kernel_ns - files_ns * 2 / 3);
}

/* libc gives large blocks back to the system as they are freed. Each page of the next block then
 * faults at its first use, in whatever code that is. Returns whether that made a finding. */
static bool blame_page_faults(struct diagnosis *diagnosis) {
    const struct summary *summary = diagnosis->summary;
    profile_number bytes = spread_or_zero(usage_of(summary, METRIC_FAULTED).avg);
    profile_number peak_bytes = spread_or_zero(usage_of(summary, METRIC_PEAK_MEMORY).avg);
    if (!(peak_bytes > 0) || bytes < LEAST_TURNOVER * peak_bytes)
        return false;

    profile_number ns = fminl(kernel_ns_apart_from_files(diagnosis), LONGEST_BYTE_NS * bytes);
    profile_number whole_ns =
        fmaxl(spread_or_zero(usage_of(summary, METRIC_CPU).avg), diagnosis->findings->run_ns);
    profile_number share = ns * (1 - peak_bytes / bytes) / whole_ns;
    profile_number freeing_ns = unmapping_ns(summary);
    if (share < LEAST_SHARE || freeing_ns < LEAST_UNMAPPING * ns)
        return false;

    struct finding *finding = diagnosis_report(diagnosis, &allocation_finding, PROFILE_ROOT,
                                               share * diagnosis->findings->run_ns, KEEP_ADVICE);
    if (!finding)
        return false;

    evidence_add(finding,
                 "A rank takes {bytes} of fresh memory from the system, though it holds at most "
                 "{bytes}. The page faults and the freeing take about {time}.",
                 (double)bytes, (double)peak_bytes, (double)ns);

    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);
    uint32_t top = blame_region_row(diagnosis, PROFILE_ROOT);
    struct blame blame = find_system_time(&measure, top, SYSTEM_ALLOCATING).costliest;
    if (blame.ns < freeing_ns / 4)
        return true;

    blame = system_blame_past_wrapper(&measure, blame);
    blame_set_code(finding, diagnosis->profile, &blame);
    blame_describe_callers(finding, diagnosis->profile, &blame);
    blame_describe_missing_symbols(finding, &measure, &blame);
    return true;
}

/* The same on one rank alone looks like uneven work, in the code that first uses the pages. */
static void blame_faults_for_excess(struct diagnosis *diagnosis, struct finding *finding) {
    const struct summary *summary = diagnosis->summary;
    struct spread bytes = usage_of(summary, METRIC_FAULTED),
                  kernel = usage_of(summary, METRIC_KERNEL);
    profile_number peak_bytes = usage_of(summary, METRIC_PEAK_MEMORY).max;
    if (finding->ranks.count != 1 || bytes.max_rank != finding->slowest_rank ||
        kernel.max_rank != finding->slowest_rank ||
        !(bytes.max - bytes.avg >= LEAST_TURNOVER * peak_bytes))
        return;

    profile_number excess_ns = fminl(kernel.max - kernel.avg - diagnosis->file_ns,
                                     LONGEST_BYTE_NS * (bytes.max - bytes.avg));
    if (excess_ns < finding->saving_ns / 2 || !(unmapping_ns(summary) > 0))
        return;

    /* Nobody has to take that time over, so the rank's whole lead is saved. */
    profile_number lead = summary->ranks / (summary->ranks - 1.0L);
    finding->kind = &allocation_finding;
    finding->saving_ns = AVOIDING_SAVES * lead * fminl(excess_ns, finding->saving_ns);

    evidence_add(
        finding,
        " That rank takes {bytes} of fresh memory from the system, though it holds at most "
        "{bytes}. Its page faults and the freeing take about {time}.",
        (double)bytes.max, (double)peak_bytes, (double)(lead * excess_ns));
    text_truncate(&finding->advice, 0);
    text_add(&finding->advice, KEEP_ADVICE ".");
}

/* Whether the allocator's time goes on faults in memory that is then kept. It writes a header
 * before each small block, and so is the first to touch their pages. */
static bool keeps_its_memory(struct diagnosis *diagnosis) {
    const struct summary *summary = diagnosis->summary;
    profile_number bytes = spread_or_zero(usage_of(summary, METRIC_FAULTED).avg);
    profile_number peak_bytes = spread_or_zero(usage_of(summary, METRIC_PEAK_MEMORY).avg);
    profile_number faults_ns =
        fminl(kernel_ns_apart_from_files(diagnosis), LONGEST_BYTE_NS * bytes);

    struct measure measure = measure_of(diagnosis, METRIC_SAMPLED_WORK, NULL);
    uint32_t top = blame_region_row(diagnosis, PROFILE_ROOT);
    return bytes < 1.5L * peak_bytes &&
           faults_ns > find_system_time(&measure, top, SYSTEM_ALLOCATING).ns / 2;
}

void blame_allocation(struct diagnosis *diagnosis) {
    if (blame_page_faults(diagnosis))
        return;

    for (uint32_t i = 0; i < diagnosis->findings->all.count; i++) {
        if (finding_is_uneven_work(&diagnosis->findings->all.items[i]))
            blame_faults_for_excess(diagnosis, &diagnosis->findings->all.items[i]);
    }

    struct side_work allocating = {.kind = &allocation_finding,
                                   .use = SYSTEM_ALLOCATING,
                                   .name = "Allocating and freeing memory",
                                   .advice = REUSE_ADVICE};
    if (keeps_its_memory(diagnosis))
        allocating.advice = "Allocate only as much as the run uses, or take it in a few large "
                            "blocks. The memory is kept, so a longer run saves no more";
    blame_side_work(diagnosis, &allocating);
}
