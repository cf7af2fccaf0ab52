/* Finds, in the user's sampled stacks, the function and line that some time is due to. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* The time that is to be explained. */
struct measure {
    struct diagnosis *diagnosis;
    uint32_t metric;
    /* If it is set, the time is that of this finding's slow ranks less the average. Else it is the
     * average. */
    const struct finding *uneven;
};

/* The rows are those of TABLE_USER_STACKS. */
struct blame {
    uint32_t function;     /* Of its rows, the one with most time; PROFILE_NONE if none has any. */
    uint32_t line, callee; /* That row's costliest line, and what is called there; or none. */
    profile_number ns;     /* By the measure, over all the function's rows. */
    profile_number average_ns; /* Over the same rows and all ranks. */
    /* If it is not 0, the two times are those of this many lines, among them `line`. */
    uint32_t line_count;
};

/* The row that stands for a node of the call tree, or PROFILE_NONE. */
uint32_t blame_region_row(const struct diagnosis *diagnosis, uint32_t region);
struct measure measure_of(struct diagnosis *diagnosis, const char *metric,
                          const struct finding *uneven);
profile_number measure_at(const struct measure *measure, uint32_t row);
/* Of the user's functions that this one calls. They count in its lines too, but the profile does
 * not say in which. */
profile_number measure_callees(const struct measure *measure, uint32_t function);

/* The deepest function beneath `top` that has at least half as much time as any other. A helper
 * that is uneven under only one of its callers yields to that caller. */
struct blame blame_find(const struct measure *measure, uint32_t top);
/* Of a function's lines, or of what a line calls, the one with most time; or PROFILE_NONE. */
uint32_t blame_costliest_part(const struct measure *measure, uint32_t row);
/* The time that a typical sample stands for. */
profile_number blame_sample_ns(const struct diagnosis *diagnosis);
/* The least difference that samples can show in a time of `sampled_ns`. */
profile_number blame_sampling_error_ns(const struct diagnosis *diagnosis,
                                       profile_number sampled_ns);
/* Whether `ns` stands out from the error of sampling a function for `sampled_ns`. */
bool blame_is_certain(const struct diagnosis *diagnosis, profile_number ns,
                      profile_number sampled_ns);

/* Totals do not show which function is uneven if the ranks take turns. This tells whether it must
 * be one that has `ns` of the work, because the rest is too little to make ranks wait for
 * `wait_ns`. */
bool blame_is_only_suspect(const struct diagnosis *diagnosis, profile_number ns,
                           profile_number work_ns, profile_number wait_ns);

/* Sets the finding's code. */
void blame_set_code(struct finding *finding, const struct profile *profile,
                    const struct blame *blame);
/* Adds the function's name, shortened for a sentence. */
void blame_add_function(struct text *text, const struct profile *profile, uint32_t function);
/* These add sentences to the evidence, if there is anything to say. */
void blame_describe_callers(struct finding *finding, const struct profile *profile,
                            const struct blame *blame);
void blame_describe_missing_symbols(struct finding *finding, const struct measure *measure,
                                    const struct blame *blame);
