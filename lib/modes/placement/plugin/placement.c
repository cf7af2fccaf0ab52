/* The placement mode: where this rank and its threads may run. It only records; the reporter
 * judges. It has no hook on the hot path, and says nothing when something cannot be read. */
#include "modes/placement/plugin/placement.h"

#include "base/clock.h"
#include "modes/placement/names.h"
#include "os/proc.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SETTING_LIMIT_BYTES = 512 };

/* Only these exact names are recorded, never a prefix: launchers keep secret keys in variables with
 * similar names. Only the device lists differ from rank to rank, so a profile holds few copies. */
/* clang-format off */
static const char *const allowed_settings[] = {
    "SLURM_JOB_ID", "SLURM_JOB_NUM_NODES", "SLURM_NTASKS_PER_NODE", "SLURM_TASKS_PER_NODE",
    "SLURM_CPUS_PER_TASK", "SLURM_CPU_BIND_TYPE", "SLURM_DISTRIBUTION", "SLURM_HINT",
    "SLURM_MEM_BIND_TYPE", "SLURM_THREADS_PER_CORE", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
    "OMP_NUM_THREADS", "OMP_PROC_BIND", "OMP_PLACES", "OMP_SCHEDULE", "OMP_WAIT_POLICY",
    "OMP_DYNAMIC", "OMP_MAX_ACTIVE_LEVELS", "OMP_THREAD_LIMIT", "GOMP_CPU_AFFINITY",
    "KMP_AFFINITY", "KMP_HW_SUBSET", "KMP_BLOCKTIME", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS",
    "HYDRA_BINDING", "HYDRA_MAPPING", "MPICH_ASYNC_PROGRESS", "MPIR_CVAR_ASYNC_PROGRESS",
    "MPICH_RANK_REORDER_METHOD", "MPICH_GPU_SUPPORT_ENABLED", "MV2_ENABLE_AFFINITY",
    "MV2_CPU_BINDING_POLICY", "I_MPI_PIN", "I_MPI_PIN_DOMAIN", "I_MPI_FABRICS",
    "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_rmaps_base_mapping_policy", "OMPI_MCA_pml",
    "OMPI_MCA_btl", "OMPI_MCA_mpi_yield_when_idle", "UCX_TLS", "UCX_NET_DEVICES", "FI_PROVIDER",
    "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"};
/* clang-format on */

static const struct ranktap_host *host;

static void record_settings(struct ranktap_channel *channel) {
    struct text text = {0}, value = {0};
    for (size_t i = 0; i < COUNT_OF(allowed_settings); i++) {
        const char *given = getenv(allowed_settings[i]);
        if (!given)
            continue;

        text_truncate(&value, 0);
        text_printf(&value, "%.*s%s", SETTING_LIMIT_BYTES, given,
                    strlen(given) > SETTING_LIMIT_BYTES ? "..." : "");
        text_printf(&text, "%s%s=", text.length ? "\n" : "", allowed_settings[i]);
        text_add_printable(&text, text_string(&value));
    }

    if (text.length && !text.failed)
        host->fact(channel, FACT_SETTINGS, text.bytes);
    text_free(&text);
    text_free(&value);
}

static void record_cpus(struct ranktap_channel *channel, const struct cpus *cpus) {
    struct text text = {0};
    cpus_write(cpus, &text);
    if (text.length && !text.failed)
        host->fact(channel, FACT_CPUS, text.bytes);
    text_free(&text);
}

struct schedule {
    uint64_t now_ns, ran_ns, queued_ns;
};

static struct schedule schedule_at_start;

/* All 0 where the kernel keeps no such statistics. */
static struct schedule read_schedule(void) {
    struct schedule schedule = {0};
    if (proc_main_schedule(&schedule.ran_ns, &schedule.queued_ns))
        schedule.now_ns = clock_monotonic_ns();
    return schedule;
}

/* Records the percentages of the run in which the main thread ran, and waited for a CPU. */
static void record_schedule(struct ranktap_channel *channel) {
    struct schedule start = schedule_at_start, end = read_schedule();
    if (!start.now_ns || end.now_ns <= start.now_ns || !end.ran_ns)
        return;

    char text[48];
    uint64_t period_ns = end.now_ns - start.now_ns;
    snprintf(text, sizeof text, "%" PRIu64 " %" PRIu64,
             (100 * (end.ran_ns - start.ran_ns) + period_ns / 2) / period_ns,
             (100 * (end.queued_ns - start.queued_ns) + period_ns / 2) / period_ns);
    host->fact(channel, FACT_SCHEDULE, text);
}

/* These go in the journal early, because a run that is killed never reaches the flush. */
static void record_start(struct ranktap_channel *channel) {
    struct cpus cpus;
    if (threads_binding(0, &cpus))
        record_cpus(channel, &cpus);

    topology_record(host, channel);
}

static bool placement_open(const struct ranktap_host *given, struct ranktap_channel *channel,
                           void **state) {
    (void)state;
    host = given;

    enum ranktap_output output = host->output(channel);
    bool has_profile = output == RANKTAP_WRITES_STATISTICS || output == RANKTAP_WRITES_EACH_RANK;
    if (!host->enabled(channel, "placement") || !has_profile)
        return false;

    /* Loaded now because hwloc may call dlopen, and costs least before MPI starts threads. */
    topology_load();
    record_settings(channel);
    record_start(channel);
    return true;
}

/* The binding is final only once MPI has started. */
static void placement_mpi_start(void *state, struct ranktap_channel *channel, bool done) {
    (void)state;
    threads_survey(done);
    if (done) {
        record_start(channel);
        schedule_at_start = read_schedule();
    }
}

static void placement_flush(void *state, struct ranktap_channel *channel) {
    (void)state;
    struct text threads = {0};
    struct cpus all;

    record_schedule(channel);
    threads_describe(&threads, &all);
    record_cpus(channel, &all);

    if (threads.length && !threads.failed)
        host->fact(channel, FACT_THREADS, threads.bytes);
    text_free(&threads);
    topology_record(host, channel);
}

EXPORT const struct ranktap_mode ranktap_mode = {.abi = RANKTAP_MODE_ABI,
                                                 .name = "placement",
                                                 .open = placement_open,
                                                 .flush = placement_flush,
                                                 .mpi_start = placement_mpi_start};
