/* The host's layout, from hwloc. It is loaded once, turned into text and freed at once. */
#include "modes/placement/plugin/placement.h"

#include "modes/placement/names.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

static struct {
    hwloc_obj_type_t type;
    const char *fact;
    struct text text;
} levels[] = {{HWLOC_OBJ_CORE, FACT_CORES, {0}},
              {HWLOC_OBJ_NUMANODE, FACT_NUMA_NODES, {0}},
              {HWLOC_OBJ_PACKAGE, FACT_PACKAGES, {0}}};

/* An mpiexec inside a batch job inherits the scheduler's variables, so MPI's own are tried first.
 * If none is set, every rank assumes that it is the first. */
static bool is_first_on_host(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                            "MV2_COMM_WORLD_LOCAL_RANK",  "PALS_LOCAL_RANKID",
                                            "FLUX_TASK_LOCAL_ID",         "SLURM_LOCALID"};

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            return strcmp(value, "0") == 0;
    }

    return true;
}

/* An object that adds no CPU is left out, such as a NUMA node for a second kind of memory. */
static void describe_level(hwloc_topology_t topology, hwloc_obj_type_t type, struct text *text) {
    struct cpus covered = {0};
    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_by_type(topology, type, object));) {
        struct cpus cpus = {0};
        for (int cpu = -1; (cpu = hwloc_bitmap_next(object->cpuset, cpu)) >= 0 && cpu < CPUS_LIMIT;)
            cpus_add(&cpus, (uint32_t)cpu);

        if (cpus_within(&cpus, &covered))
            continue;

        cpus_add_all(&covered, &cpus);
        cpus_write_numbered(
            &cpus, type == HWLOC_OBJ_NUMANODE ? object->os_index : object->logical_index, text);
    }
}

static void load(void) {
    hwloc_topology_t topology;

    /* The program or its MPI may bring an hwloc of its own, whose functions we then get. */
    if (hwloc_get_api_version() >> 16 != HWLOC_API_VERSION >> 16 ||
        hwloc_topology_init(&topology) != 0)
        return;

    /* The x86 back-end would bind this thread to each CPU in turn. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);

    if (hwloc_topology_load(topology) == 0) {
        for (size_t i = 0; i < COUNT_OF(levels); i++)
            describe_level(topology, levels[i].type, &levels[i].text);
    }

    hwloc_topology_destroy(topology);
}

/* hwloc's own plug-ins, for GPUs and XML, would take 2 ms and 3 MB. Only an environment variable
 * keeps them out, and setting one is safe only while no other thread can read the environment. */
void topology_load(void) {
    static const char variable[] = "HWLOC_PLUGINS_PATH";
    static bool tried;
    if (tried || !is_first_on_host())
        return;

    tried = true;
    bool hidden = !getenv(variable) && threads_alone() && setenv(variable, "/dev/null", 0) == 0;
    load();

    if (hidden)
        unsetenv(variable);
}

void topology_record(const struct ranktap_host *host, struct ranktap_channel *channel) {
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (levels[i].text.length && !levels[i].text.failed)
            host->fact(channel, levels[i].fact, levels[i].text.bytes);
    }
}
