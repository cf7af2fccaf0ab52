/* The text that runtime-report, mpi-report, loop-report and sample-report print. Headings and
 * layout are Caliper's, because users' scripts parse them. Needs libc alone, so the library can
 * link it. These compute with floating point: a caller inside a program restores its flags. */
#pragma once

#include "profile/profile.h"

struct caliper_text_options {
    /* The tree has inclusive times unless only `exclusive` is set. */
    bool inclusive, exclusive;
    bool order_by_time;        /* Siblings by falling time, not in first-visit order. */
    bool metadata;             /* The globals come first. */
    bool summary, timeseries;  /* The two parts of the loop report. */
    bool one_rank;             /* The tree's headings under aggregate_across_ranks=false. */
    bool host_and_gpu;         /* The tree has cuda-activity-report's times instead. */
    bool callpath, module;     /* The sample report is a tree of callers; it names modules. */
    unsigned max_column_width; /* 0: the default. */
};

void caliper_text_tree(const struct profile *profile, const struct caliper_text_options *options,
                       struct text *text);
void caliper_text_mpi(const struct profile *profile, const struct caliper_text_options *options,
                      struct text *text);
void caliper_text_loops(const struct profile *profile, const struct caliper_text_options *options,
                        struct text *text);
void caliper_text_samples(const struct profile *profile, const struct caliper_text_options *options,
                          struct text *text);
