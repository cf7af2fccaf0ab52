/* Runs of any size with faults of exact sizes, for the tests of findings and comparisons. */
#pragma once

#include "sample.h"

#include "summary/functions.h"
#include "table/row_path.h"
#include "table/units.h"
#include "tools/report/findings/findings.h"

#include <stdio.h>

/* Time that ranks spend in one node itself. Steps are listed in the order of their first visits. */
struct step {
    const char *path;
    double ms, odd_ms; /* For most ranks and for the odd ones; negative: never entered. */
    double calls;      /* 0 means 10. */
    double fastest_ms; /* For an MPI call: its fastest, which turns the size classes on. */
    unsigned size_class;
    bool sends; /* Each call sends a message of that class. */
};

struct plan {
    uint32_t size, first_odd, odd_count, ranks_per_host;
    struct step steps[8];
};

static inline void add_to(struct profile *profile, uint32_t node, const char *metric, uint32_t rank,
                          profile_number value) {
    struct profile_cell *cell = profile_cell(profile, node, profile_metric(profile, metric, ""));
    if (cell->ranks)
        cell->min = cell->max = cell->sum += value;
    else
        put(profile, node, metric, rank, value);
}

static inline void add_to_class(struct profile *profile, uint32_t node, const char *prefix,
                                const struct step *step, uint32_t rank, profile_number value) {
    char name[40];
    snprintf(name, sizeof name, "%s.%u", prefix, step->size_class);
    add_to(profile, node, name, rank, value);
}

static inline void add_call(struct profile *profile, uint32_t node, const struct step *step,
                            uint32_t rank, double calls) {
    if (step->fastest_ms > 0) {
        add_to_class(profile, node, "wait.calls", step, rank, calls);
        add_to_class(profile, node, "wait.fastest", step, rank, step->fastest_ms * MS);
    }
    if (step->sends) {
        add_to(profile, node, "p2p.sent.count", rank, calls);
        add_to(profile, node, "p2p.sent", rank,
               calls * (double)traffic_smallest_size(step->size_class));
        add_to_class(profile, node, "p2p.sent.size", step, rank, calls);
    }
}

static inline void add_step(struct profile *profile, const struct step *step, double ms,
                            struct profile_rank *rank) {
    uint32_t node = node_at(profile, step->path);
    uint64_t ns = spread_count(ms * MS);
    double calls = step->calls > 0 ? step->calls : 10;
    bool mpi = profile_is_mpi(profile, node);
    add_to(profile, node, METRIC_CALLS, rank->rank, calls);
    add_to(profile, node, METRIC_SELF, rank->rank, ns);
    for (uint32_t at = node; at != PROFILE_NONE; at = profile->nodes.items[at].parent) {
        add_to(profile, at, METRIC_TIME, rank->rank, ns);
        if (!profile_is_mpi(profile, at))
            add_to(profile, at, METRIC_COMPUTE, rank->rank, mpi ? 0 : ns);
    }
    if (mpi) {
        uint32_t row = function_row(profile, profile->nodes.items[node].name);
        add_to(profile, row, METRIC_CALLS, rank->rank, calls);
        add_to(profile, row, METRIC_TIME, rank->rank, ns);
        add_call(profile, node, step, rank->rank, calls);
        add_call(profile, row, step, rank->rank, calls);
    }
    rank->run_ns += ns;
    rank->mpi_ns += mpi ? ns : 0;
}

static inline struct profile *planted_rank(const struct plan *plan, uint32_t number) {
    struct profile *profile = profile_new();
    char host[16];
    snprintf(host, sizeof host, "node%u", plan->ranks_per_host ? number / plan->ranks_per_host : 0);
    struct profile_rank rank = {.rank = number, .host = host}, after_run = rank, *period = &rank;
    profile->size = plan->size;
    for (const struct step *step = plan->steps; step->path; step++) {
        double ms = number - plan->first_odd < plan->odd_count ? step->odd_ms : step->ms;
        if (strstr(step->path, "MPI_Finalize"))
            period = &after_run;
        if (ms >= 0)
            add_step(profile, step, ms, period);
    }
    profile_add_rank(profile, &rank);
    return profile;
}

static inline struct profile *planted(struct plan plan) {
    struct profile *profile = planted_rank(&plan, 0);
    for (uint32_t rank = 1; rank < plan.size; rank++) {
        struct profile *one = planted_rank(&plan, rank);
        profile_merge(profile, one);
        profile_free(one);
    }
    profile_finish(profile);
    return profile;
}

/* The arguments are the size, the first odd rank, how many are odd, and the steps. */
#define PLANTED(ranks, first, count, ...) \
    planted((struct plan){ranks, first, count, 0, {__VA_ARGS__}})
/* Fields that are left out are 0. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#define STEP(...) \
    { .path = __VA_ARGS__ }

/* Checks a line "KIND PATH [RANKS] MILLISECONDS" for each finding, and frees the profile. */
static inline void assert_finds(struct profile *profile, const char *expected) {
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct findings findings;
    struct text found = {0};
    assert_true(findings_build(&findings, &summary));
    for (uint32_t i = 0; i < findings.all.count; i++) {
        const struct finding *finding = &findings.all.items[i];
        text_printf(&found, "%s%s ", i ? "\n" : "", finding->kind->key);
        text_add_node_path(&found, profile, finding->node, SIZE_MAX);
        text_add(&found, " [");
        units_add_ranks(&found, &finding->ranks, 0);
        text_printf(&found, "] %.0Lf", finding->saving_ns / MS);
        assert_null(strpbrk(text_string(&finding->evidence), "{}"));
    }
    assert_string_equal(text_string(&found), expected);
    text_free(&found);
    findings_free(&findings);
    summary_free(&summary);
    profile_free(profile);
}

static inline struct profile *imbalanced(uint32_t size, uint32_t slow, double extra_ms) {
    return PLANTED(size, 2, slow, STEP("main/solve/work", 1000 - extra_ms, 1000),
                   STEP("main/solve/MPI_Allreduce", extra_ms, 0));
}

/* Of the first finding of that kind, or with NULL of any; 0 if there is none. Frees the profile. */
static inline double saving_ms_of_kind(struct profile *profile, const char *key) {
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct findings findings;
    double saving_ms = 0;
    assert_true(findings_build(&findings, &summary));
    for (uint32_t i = findings.all.count; i-- > 0;) {
        if (!key || strcmp(findings.all.items[i].kind->key, key) == 0)
            saving_ms = (double)findings.all.items[i].saving_ns / MS;
    }

    findings_free(&findings);
    summary_free(&summary);
    profile_free(profile);
    return saving_ms;
}
