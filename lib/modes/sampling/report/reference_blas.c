#include "modes/sampling/report/reference_blas.h"

#include "base/patterns.h"
#include "modes/sampling/code.h"
#include "modes/sampling/report/blame.h"

#include <math.h>

static const struct finding_kind reference_blas_finding = {"reference_blas", "Untuned BLAS"};

/* What a tuned library saves. Routines on vectors may be held back by memory. */
static const double SAVED_ON_MATRICES = 0.8, SAVED_ON_VECTORS = 0.5;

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
    "[sdcz]*_kernel*", "[sdcz]dot_k*", "[sdcz]gemv_[nt]*", "mkl_blas_*", "bli_*", NULL};
/* clang-format on */

/* Self times of the average rank. */
struct blas_times {
    double matrices_ns, vectors_ns, tuned_ns, longest_ns;
    uint32_t longest; /* The routine's row of TABLE_SAMPLED. */
};

/* A tuned library has the same routines, but they only check arguments and call its kernels. */
static struct blas_times add_up(const struct summary *sampled) {
    const struct profile_node *nodes = sampled->profile->nodes.items;
    uint32_t table = code_table(sampled, TABLE_SAMPLED);
    struct blas_times times = {0};

    for (uint32_t row = table == PROFILE_NONE ? table : nodes[table].first_child;
         row != PROFILE_NONE; row = nodes[row].next_sibling) {
        const char *function = nodes[row].name, *module = nodes[row].attribute;
        double ns = (double)spread_or_zero(code_time(sampled, CODE_FUNCTIONS, row).avg);
        if (patterns_match(tuned_modules, module) || patterns_match(tuned_functions, function)) {
            times.tuned_ns += ns;
            continue;
        }

        if (patterns_match(on_matrices, function))
            times.matrices_ns += ns;
        else if (patterns_match(on_vectors, function))
            times.vectors_ns += ns;
        else
            continue;

        if (ns > times.longest_ns) {
            times.longest = row;
            times.longest_ns = ns;
        }
    }

    return times;
}

void find_reference_blas(struct diagnosis *diagnosis) {
    struct summary sampled = code_sampled(diagnosis->summary);
    struct blas_times times = add_up(&sampled);
    double ns = times.matrices_ns + times.vectors_ns;
    if (ns <= 10 * times.tuned_ns || !blame_is_certain(diagnosis, ns / 2, ns))
        return;

    /* Samples add up a rank's threads, which work at the same time. */
    profile_number run_ns = diagnosis->findings->run_ns, all_ns = fmaxl(run_ns, sampled.tree_ns);
    double saved_ns = SAVED_ON_MATRICES * times.matrices_ns + SAVED_ON_VECTORS * times.vectors_ns;
    struct finding *finding = diagnosis_report(
        diagnosis, &reference_blas_finding, PROFILE_ROOT, saved_ns / all_ns * run_ns,
        "Link a tuned BLAS, such as OpenBLAS, BLIS or MKL. If BLAS is a shared library, it is "
        "enough to put the tuned one in LD_PRELOAD");
    if (!finding)
        return;

    const struct profile_node *longest = &diagnosis->profile->nodes.items[times.longest];
    evidence_add(finding,
                 "BLAS takes {share} of the time, in the plain loops of its reference code. The "
                 "costliest routine is {name} in {name}, with {share}.",
                 (double)(ns / all_ns), longest->name, longest->attribute,
                 (double)(times.longest_ns / all_ns));
}
