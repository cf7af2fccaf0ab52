/* Who waited for whom in a trace, and what that cost. share/doc/analysis.md has the definitions. */
#pragma once

#include "tools/analyze/skew.h"
#include "tools/analyze/trace.h"
#include "tools/analyze/waits.h"
#include "tools/report/findings/findings.h"
#include "tools/report/render.h"

/* What a rank was doing, and how much waiting that accounts for. */
struct culprit {
    uint32_t rank, path;
    uint64_t ns;
};

/* Waits of one kind at one call path. Times are sums over the ranks that waited. */
struct waits {
    enum wait_kind kind;
    uint32_t path;
    uint64_t ns, count;
    uint64_t held_ns; /* As `ns`, but of each rank only the thread that waited longest. */
    struct rank_set ranks;
    struct culprit cause;  /* The rank most waited for, and where it most fell behind. */
    struct culprit origin; /* The same, followed back through ranks that were waiting too. */
};

struct critical_region {
    uint32_t path;
    uint64_t ns, mean_ns; /* On the critical path, and on an average rank; children apart. */
    uint32_t rank;        /* The one with most of it. */
    uint64_t polled_ns;   /* Of `ns`, what lies between polls. */
};

/* Every array is longest first. */
struct analysis {
    const struct trace *trace;
    uint64_t message_bytes, collectives; /* Of those that were matched. */
    uint64_t unmatched;
    struct skew skew;
    double clock_error_ns;       /* NAN if any rank's is unknown. */
    uint64_t flush_ns, pause_ns; /* Within the run, summed over threads. */
    uint64_t unexplained_ns;     /* In calls whose waiting, if any, cannot be seen. */
    const struct trace_call *longest_unexplained;

    uint64_t run_ns, ideal_ns;
    double mean_work_ns, most_work_ns; /* Outside MPI, on the thread that is longest in it. */
    uint64_t worker_ns;                /* In MPI, summed over other threads than the main ones. */

    uint64_t waiting_ns, held_ns;           /* As a `struct waits` has them. */
    ARRAY(struct waits) by_place, by_cause; /* The latter has a row for each rank waited for. */
    ARRAY(struct culprit) origins;
    ARRAY(struct critical_region) critical_regions;
    ARRAY(struct culprit) critical_ranks;
    uint64_t critical_ns;

    struct findings findings;
    /* See causes.h. Until the findings are sorted, the first `cause_count` are from the profile. */
    struct findings of_profile;
    uint32_t cause_count;
    bool lacks_samples; /* It is known that ranktap made the trace without them. */
};

void analysis_free(struct analysis *analysis);
/* Sorts culprits longest first. */
int analysis_compare_culprits(const void *left, const void *right);

/* Whether the ranks' clocks differ so much that time in transfers cannot be told from the skew. */
bool analysis_skew_hides_transfer(const struct analysis *analysis);

/* POP's factors; NAN for a run that took no time, and for those that skewed clocks would decide. */
struct trace_efficiency {
    double parallel, load_balance, communication, serialisation, transfer;
};

struct trace_efficiency analysis_efficiency(const struct analysis *analysis);

/* The fields of struct trace_faults. One without a noun gets no warning. */
struct fault_name {
    const char *key, *noun, *what;
    size_t offset;
};

enum { FAULT_KINDS = sizeof(struct trace_faults) / sizeof(uint64_t) };

extern const struct fault_name fault_names[FAULT_KINDS];
uint64_t analysis_fault_count(const struct analysis *analysis, const struct fault_name *fault);

/* Passes each printable sentence on what is wrong with the trace, and frees it afterwards. */
void analysis_warn(const struct analysis *analysis, void (*warn)(void *context, struct text *text),
                   void *context);

/* False when memory runs out; the caller checks the stream. */
bool analysis_write_text(FILE *out, const struct analysis *analysis, const char *name,
                         const struct render_options *options) MUST_CHECK;
bool analysis_write_json(FILE *out, const struct analysis *analysis, const char *name) MUST_CHECK;
