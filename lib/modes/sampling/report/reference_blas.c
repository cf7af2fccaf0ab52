#include "modes/sampling/report/reference_blas.h"

#include "base/patterns.h"
#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"

#include <math.h>

static const struct finding_kind reference_blas_finding = {"reference_blas", "Untuned BLAS"};

static const char ADVICE[] =
    "Link or preload a tuned BLAS with the same size of integers, such as OpenBLAS or MKL, unless "
    "the matrices are under 8 x 8. If the ranks fill their nodes, give it one thread";
static const char FALLBACK_ADVICE[] = "Use a newer BLAS, or name the nearest processor that it "
                                      "knows, as in BLIS_ARCH_TYPE=haswell or "
                                      "OPENBLAS_CORETYPE=Haswell";

/* What a tuned library saves. Routines on vectors may be held back by memory. */
static const double SAVED_ON_MATRICES = 0.8, SAVED_ON_VECTORS = 0.5;

static const double UNEVEN_WORK = 1.2; /* The busiest rank's, over the average. */

/* clang-format off */
static const char *const on_matrices[] = {
    "[sdcz]gemm_", "[sdcz]symm_", "[cz]hemm_", "[sdcz]syrk_", "[cz]herk_", "[sdcz]syr2k_",
    "[cz]her2k_", "[sdcz]tr[sm]m_", NULL};
static const char *const on_vectors[] = {
    "[sdcz]gemv_", "[sd]symv_", "[cz]hemv_", "[sdcz]tr[sm]v_", "[sd]ger_", "[cz]ger[cu]_",
    "[sd]syr2_", "[cz]her2_", "[sd]dot_", "[cz]dot[cu]_", NULL};

static const char *const tuned_modules[] = {
    "*openblas*", "libmkl_*", "libblis*", "libsci_*", "libarmpl*", "libessl*", "lib*atlas*",
    "libnvpl_*", NULL};
/* For one that is linked statically. */
static const char *const tuned_functions[] = {
    "[sdcz]gem[mv]_*kernel*", "[sdcz]tr[sm]m_kernel*", "[sdcz]dot_k*", "[sdcz]gemv_[nt]*",
    "mkl_blas_*", "bli_*", "ATL_*", NULL};
/* What BLIS and OpenBLAS fall back to on a processor that they do not know. */
static const char *const fallback_kernels[] = {
    "bli_*gemm*_generic_ref", "[sdcz]gemm_kernel*_PRESCOTT", NULL};
/* clang-format on */

/* Sampled times, of the average rank unless the name says otherwise. */
struct blas_times {
    profile_number plain_ns, tuned_ns, saved_ns, saved_on_busiest_ns, longest_ns;
    uint32_t longest; /* The routine's row of TABLE_SAMPLED. */
};

/* 0 for any other function. A tuned library has the same routines, but their work is in callees. */
static double share_saved(const struct summary *sampled, uint32_t row, profile_number self_ns) {
    const char *function = sampled->profile->nodes.items[row].name;
    if (self_ns < 0.8 * spread_or_zero(summary_spread(sampled, row, sampled->time_metric).avg))
        return 0;
    if (patterns_match(on_matrices, function))
        return SAVED_ON_MATRICES;
    return patterns_match(on_vectors, function) ? SAVED_ON_VECTORS : 0;
}

/* The others wait for that rank. Large jobs keep no single values, so this goes by the extremes. */
static profile_number on_busiest_rank(const struct summary *summary, struct spread time) {
    struct spread work = summary->compute_time;
    if (time.max_rank == work.max_rank)
        return spread_or_zero(time.max);
    return spread_or_zero(work.max > UNEVEN_WORK * work.avg ? time.min : time.avg);
}

static struct blas_times add_up(const struct summary *sampled) {
    const struct profile_node *nodes = sampled->profile->nodes.items;
    uint32_t table = code_table(sampled, TABLE_SAMPLED);
    struct blas_times times = {0};

    for (uint32_t row = table == PROFILE_NONE ? table : nodes[table].first_child;
         row != PROFILE_NONE; row = nodes[row].next_sibling) {
        struct spread time = code_time(sampled, CODE_FUNCTIONS, row);
        profile_number ns = spread_or_zero(time.avg);
        bool is_fallback = patterns_match(fallback_kernels, nodes[row].name);
        if (!is_fallback && (patterns_match(tuned_modules, nodes[row].attribute) ||
                             patterns_match(tuned_functions, nodes[row].name))) {
            times.tuned_ns += ns;
            continue;
        }

        double share = is_fallback ? SAVED_ON_MATRICES : share_saved(sampled, row, ns);
        if (share == 0)
            continue;

        times.plain_ns += ns;
        times.saved_ns += share * ns;
        times.saved_on_busiest_ns += share * on_busiest_rank(sampled, time);
        if (ns > times.longest_ns) {
            times.longest = row;
            times.longest_ns = ns;
        }
    }

    return times;
}

/* 0 if the function has no samples. */
static profile_number self_ns_of(const struct summary *sampled, const char *function) {
    uint32_t row =
        profile_find_node(sampled->profile, code_table(sampled, TABLE_SAMPLED), function);
    return row == PROFILE_NONE ? 0 : spread_or_zero(code_time(sampled, CODE_FUNCTIONS, row).avg);
}

/* Tuned libraries are no faster on those. Each call checks its arguments with lsame, which took
 * over 1% of dgemm's time at 4 x 4, and 0.2% at 8 x 8. */
static bool are_matrices_tiny(const struct summary *sampled, profile_number plain_ns) {
    return self_ns_of(sampled, "lsame_") > 0.006 * plain_ns;
}

void find_reference_blas(struct diagnosis *diagnosis) {
    struct summary sampled = code_sampled(diagnosis->summary);
    struct blas_times times = add_up(&sampled);
    profile_number ns = times.plain_ns;
    const struct profile_node *longest = &diagnosis->profile->nodes.items[times.longest];
    bool fell_back = patterns_match(fallback_kernels, longest->name);
    if ((ns <= 10 * times.tuned_ns && !fell_back) || !blame_is_certain(diagnosis, ns / 2, ns) ||
        are_matrices_tiny(&sampled, ns))
        return;

    /* Samples add up a rank's threads, which work at the same time unless they spin idle. */
    profile_number run_ns = diagnosis->findings->run_ns;
    profile_number all_ns = fmaxl(run_ns, sampled.tree_ns - self_ns_of(&sampled, ROW_IDLE));
    profile_number scale = run_ns / all_ns;

    /* The busiest rank cannot end before the average one. */
    profile_number lead_ns = spread_or_zero(sampled.compute_time.max - sampled.compute_time.avg);
    profile_number saving_ns =
        fminl(scale * times.saved_on_busiest_ns, scale * times.saved_ns + lead_ns);

    struct finding *finding = diagnosis_report(diagnosis, &reference_blas_finding, PROFILE_ROOT,
                                               saving_ns, fell_back ? FALLBACK_ADVICE : ADVICE);
    if (finding)
        evidence_add(finding,
                     "BLAS takes {share} of all ranks' time, in {name}. The costliest routine is "
                     "{name} in {name}, with {share}.",
                     (double)(ns / all_ns),
                     fell_back ? "kernels for a processor that it does not know"
                               : "the plain loops of its reference code",
                     longest->name, longest->attribute, (double)(times.longest_ns / all_ns));
}
