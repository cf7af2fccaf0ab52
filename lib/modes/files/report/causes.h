/* Why a function's use of files takes long, and what a cure would save. */
#pragma once

#include "modes/files/report/usage.h"
#include "tools/report/findings/diagnosis.h"

enum file_cause {
    CAUSE_NONE,
    CAUSE_SMALL_TRANSFERS,
    CAUSE_UNBUFFERED,
    CAUSE_FLUSHED_LINES,
    CAUSE_OPENS,
    CAUSE_STATS,
    CAUSE_SYNCS,
    CAUSE_INDEPENDENT, /* MPI-IO that is large enough, but slow. */
    CAUSE_FEW_RANKS,   /* They read or write for all. */
    CAUSE_VOLUME,      /* Nothing is amiss, but it takes much of the run. */
    CAUSES
};

/* The sites of one function that are judged together. MPI's collective calls stand apart, because
 * their time includes waiting for other ranks. */
struct file_work {
    ARRAY(const struct used_site *) sites; /* Costliest first. */
    struct file_totals totals;

    /* The time by which it holds up a rank. */
    struct spread blocking;
    struct rank_set slow_ranks; /* Empty if all ranks take part about equally. */
    uint32_t busy_ranks;        /* Those that do it at all. */

    enum file_cause cause;
    profile_number saving_ns;
    profile_number layers_ns; /* Above the system calls, on the slowest rank; from samples. */
    const struct used_site *culprit; /* The site with most of the cause's time. */
    struct file_totals culprits;     /* Of all the sites that have the cause. */
};

typedef ARRAY(struct file_work) file_works;

/* Groups the sites, which must outlive the list, and judges each group. */
file_works file_works_judge(struct diagnosis *diagnosis, const struct file_usage *usage);
void file_works_free(file_works *works);
