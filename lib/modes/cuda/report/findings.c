#include "modes/cuda/report/findings.h"

#include "modes/cuda/names.h"
#include "modes/cuda/prices.h"
#include "tools/report/account.h"

#include <fnmatch.h>
#include <math.h>

/* Every program on a GPU makes these calls, so they make a finding only from this share. */
static const double LEAST_SHARE = 0.2;
static const double SMALL_COPY_BYTES = 64 << 10;

struct rule {
    struct finding_kind kind;
    const char *counted, *timed; /* Patterns of calls. */
    double least_count;
    /* For each that is counted. Any more is waiting for the GPU, or the first call's opening it. */
    double longest_ns;
    const char *evidence, *advice;
};

static const struct rule rules[] = {
    {.kind = {"gpu_launches", "Many short kernels"},
     .counted = "cudaLaunch?(Cooperative)Kernel*",
     .timed = "cudaLaunch?(Cooperative)Kernel*",
     .least_count = 1000,
     .longest_ns = 10e3,
     .evidence = "A rank launches {count} kernels, which takes {time}.",
     .advice = "Join the kernels into fewer, or record a step in a CUDA graph and launch that"},
    {.kind = {"gpu_copies", "Many small GPU copies"},
     .counted = "cudaMemcpy*",
     .timed = "cudaMemcpy*",
     .least_count = 1000,
     .longest_ns = 10e3,
     .evidence = "A rank makes {count} small copies, which takes {time}.",
     .advice = "Gather the values in one buffer and copy that, or keep them on the GPU"},
    {.kind = {"gpu_allocation", "GPU memory allocation"},
     .counted = "cudaFree?(Host)",
     .timed = "cuda@(Free?(Host)|Malloc?(Host|Managed|Pitch)|HostAlloc)",
     .least_count = 100,
     .longest_ns = 500e3,
     .evidence =
         "A rank allocates and frees memory through CUDA {count} times, which takes {time}.",
     .advice = "Allocate once, outside the loop, or take the memory from a pool, as "
               "cudaMallocAsync does"},
};

static profile_number average(const struct summary *summary, uint32_t node, const char *metric) {
    return spread_or_zero(summary_total(summary, node, metric)) / summary->ranks;
}

static bool moves_much(const struct summary *summary, uint32_t node) {
    profile_number bytes = average(summary, node, GPU_BYTES_IN) +
                           average(summary, node, GPU_BYTES_OUT) +
                           average(summary, node, GPU_BYTES_OTHER);
    return bytes > SMALL_COPY_BYTES * average(summary, node, METRIC_CALLS);
}

enum copies { ALL_COPIES, SMALL_COPIES };

static struct calls calls_of(const struct diagnosis *diagnosis, const char *pattern,
                             enum copies copies) {
    const struct profile *profile = diagnosis->profile;
    struct calls calls = {0};

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        const struct profile_node *call = &profile->nodes.items[node];
        if (strcmp(call->attribute, GPU_RUNTIME_CALL) == 0 &&
            fnmatch(pattern, call->name, FNM_EXTMATCH) == 0 &&
            (copies == ALL_COPIES || !moves_much(diagnosis->summary, node)))
            diagnosis_add_calls(diagnosis, &calls, node);
    }

    return calls;
}

static void apply(struct diagnosis *diagnosis, const struct rule *rule, profile_number busy_ns,
                  profile_number idle_ns) {
    profile_number run_ns = diagnosis->findings->run_ns;
    profile_number count = calls_of(diagnosis, rule->counted, SMALL_COPIES).count;
    struct calls timed = calls_of(diagnosis, rule->timed, SMALL_COPIES);

    /* Calls that the GPU does not have to wait for cost nothing. */
    profile_number ns = fminl(timed.ns, count * rule->longest_ns);
    profile_number lost_ns = fminl(ns, idle_ns) - count * CUDA_PRICE_OF_WORK_NS;
    if (count < rule->least_count || lost_ns < LEAST_SHARE * run_ns)
        return;

    struct finding *finding = diagnosis_report(diagnosis, &rule->kind, timed.costliest,
                                               BATCHING_SAVES * lost_ns, rule->advice);
    if (!finding)
        return;

    evidence_add(finding, rule->evidence, (double)count, (double)ns);
    evidence_add(finding, " Its GPU is busy for {share} of the run.", (double)(busy_ns / run_ns));
}

static bool has_option(const struct profile *profile, const char *global) {
    return strcmp(profile_global_text(profile, global), "true") == 0;
}

static bool is_much_in_cuda(const struct summary *summary) {
    struct account account = account_of(summary);
    for (uint32_t i = 0; i < account.count; i++) {
        if (strcmp(account.parts[i].kind->key, "cuda") == 0)
            return account.parts[i].ns >= LEAST_SHARE * account.run_ns;
    }

    return false;
}

static void ask_for_options(struct diagnosis *diagnosis) {
    const struct profile *profile = diagnosis->profile;
    bool has_both =
        has_option(profile, "opts:profile.cuda") &&
        (has_option(profile, "opts:cuda.gputime") || has_option(profile, "opts:cuda.memcpy"));

    if (!has_both && !diagnosis->findings->note && is_much_in_cuda(diagnosis->summary))
        diagnosis->findings->note = "The use of the GPU was not checked: for that, add "
                                    "-c profile.cuda,cuda.gputime to ranktap run.";
}

void find_cuda_calls(struct diagnosis *diagnosis) {
    profile_number busy_ns = average(diagnosis->summary, PROFILE_ROOT, GPU_BUSY);
    struct calls all = calls_of(diagnosis, "*", ALL_COPIES);
    if (!(busy_ns > 0) || !(all.count > 0)) {
        ask_for_options(diagnosis);
        return;
    }

    /* The GPU was idle for at least this long during CUDA's calls. The rest of its idle time may be
     * in phases that have none. */
    profile_number idle_ns = all.ns - busy_ns;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply(diagnosis, &rules[i], busy_ns, idle_ns);
}
