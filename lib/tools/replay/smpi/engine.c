#include "tools/replay/engine.h"

#include "base/byte_order_mark.h"
#include "base/file.h"
#include "tools/replay/platform.h"
#include "tools/replay/smpi/ranks.h"
#include "tools/replay/smpi/world.h"

#include <libgen.h>
#include <malloc.h>
#include <simgrid/engine.h>
#include <simgrid/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xbt/config.h>

enum { PLATFORM_LIMIT_BYTES = 1 << 30 };

static void start_simgrid(const struct network *network) {
    /* The network model is always set, since the default corrects for TCP over long distances.
     * Guard pages would use up the kernel's mappings at 32,000 ranks. */
    static char *words[] = {"ranktap",
                            "--log=root.thres:error",
                            "--log=root.fmt:%m%n",
                            "--cfg=debug/verbose-exit:no",
                            "--cfg=contexts/stack-size:256",
                            "--cfg=contexts/guard-size:0",
                            "--cfg=smpi/simulate-computation:no",
                            "--cfg=smpi/privatization:no",
                            "--cfg=smpi/host-speed:1Gf",
                            "--cfg=network/model:SMPI",
                            "--cfg=network/weight-S:0",
                            "--cfg=network/crosstraffic:0",
                            "--cfg=network/TCP-gamma:0",
                            "--cfg=surf/precision:1e-12",
                            NULL};
    int count = COUNT_OF(words) - 1;

    /* Stacks mapped one by one would all begin at the same place in the cache. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    smpi_init_options();
    simgrid_init(&count, words);

    int rendezvous = network->kind == NETWORK_IDEAL ? INT_MAX : (int)network->eager_limit + 1;
    sg_cfg_set_int("smpi/send-is-detached-thresh", rendezvous);
    sg_cfg_set_int("smpi/async-small-thresh", rendezvous);
    sg_cfg_set_double("network/loopback-bw", network->node_bandwidth);
    sg_cfg_set_double("network/loopback-lat", platform_node_latency(network));
}

static bool file_starts_with(const char *path, const char *start) {
    char head[4] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return false;

    size_t length = fread(head, 1, sizeof head, file);
    fclose(file);
    return length >= strlen(start) && memcmp(head, start, strlen(start)) == 0;
}

/* SimGrid refuses a byte-order mark, so it gets a copy without one. */
static void load_platform_file(const char *path) {
    static const char mark[] = BYTE_ORDER_MARK;
    if (file_starts_with(path, "\xff\xfe") || file_starts_with(path, "\xfe\xff"))
        world_fail("the platform %s is in UTF-16; save it as UTF-8", path);
    if (!file_starts_with(path, mark)) {
        simgrid_load_platform(path);
        return;
    }

    struct text xml = {0};
    struct error error;
    if (!file_read(path, PLATFORM_LIMIT_BYTES, &xml, &error))
        world_fail("cannot read %s: %s", path, error.text);
    memmove(xml.bytes, xml.bytes + strlen(mark), xml.length - strlen(mark));
    text_truncate(&xml, xml.length - strlen(mark));

    /* The files that a platform names lie beside the original. */
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    sg_cfg_set_string("path", dirname(folder));

    world_load(simgrid_load_platform, &xml);
    text_free(&xml);
}

static void load_platform(const struct network *network) {
    if (network->kind == NETWORK_PLATFORM) {
        load_platform_file(network->path);
        return;
    }

    struct platform platform = {0};
    struct error error;
    uint32_t nodes =
        mapping_nodes_needed(&world.workload->mapping, (uint32_t)world.scenario->ranks_per_node);
    if (!platform_build(&platform, network, nodes, &error))
        world_fail("%s", error.text);

    snprintf(world.outcome->shape, sizeof world.outcome->shape, "%s", text_string(&platform.shape));
    world_load(simgrid_load_platform, &platform.xml);
    platform_free(&platform);
}

static int by_host_name(const void *left, const void *right) {
    return strverscmp(sg_host_get_name(*(const sg_host_t *)left),
                      sg_host_get_name(*(const sg_host_t *)right));
}

/* Returns the latency between the first two nodes in use. */
static double place_ranks(void) {
    const struct mapping *mapping = &world.workload->mapping;
    uint32_t count = (uint32_t)sg_host_count(), ranks = mapping_ranks(mapping);
    if (!count)
        world_fail("the platform has no hosts");

    sg_host_t *hosts = sg_host_list(), first[2] = {0};
    qsort(hosts, count, sizeof *hosts, by_host_name);

    const char **names = world_allocate(count, sizeof *names);
    bool *used = world_allocate(count, sizeof *used);
    uint32_t *nodes = world_allocate(ranks, sizeof *nodes);
    for (uint32_t node = 0; node < count; node++)
        names[node] = sg_host_get_name(hosts[node]);

    struct error error;
    if (!mapping_place(mapping, (uint32_t)world.scenario->ranks_per_node, names, count, nodes,
                       &error))
        world_fail("%s", error.text);

    world.hosts = world_allocate(ranks, sizeof *world.hosts);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        world.hosts[rank] = hosts[nodes[rank]];
        used[nodes[rank]] = true;
    }

    world.outcome->nodes = count;
    for (uint32_t node = 0; node < count; node++)
        if (used[node] && world.outcome->nodes_used++ < 2)
            first[world.outcome->nodes_used - 1] = hosts[node];

    free(names);
    free(used);
    free(nodes);
    free(hosts);
    return sg_host_get_route_latency(first[0], first[first[1] != NULL]);
}

static void set_costs(const struct network *network, double near_latency) {
    struct platform_costs costs = {0};
    struct error error;
    if (!platform_price(&costs, network, near_latency, &error))
        world_fail("%s", error.text);

    sg_cfg_set_string("smpi/os", text_string(&costs.send));
    sg_cfg_set_string("smpi/ois", text_string(&costs.send));
    sg_cfg_set_string("smpi/or", text_string(&costs.receive));
    sg_cfg_set_string("smpi/lat-factor", text_string(&costs.latency));
    sg_cfg_set_string("smpi/bw-factor", text_string(&costs.bandwidth));
    platform_free_costs(&costs);
}

_Noreturn void engine_run(const struct workload *workload, const struct scenario *scenario,
                          struct outcome *outcome) {
    const struct network *network = &scenario->network;
    world = (struct world){.workload = workload, .scenario = scenario, .outcome = outcome};

    /* No access is allowed, so an algorithm that did touch the data would stop, not corrupt. */
    world.buffer = mmap(NULL, 1 << 24, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (world.buffer == MAP_FAILED)
        world_fail("out of memory");

    start_simgrid(network);
    load_platform(network);

    double near_latency = place_ranks();
    set_costs(network,
              network->kind == NETWORK_PLATFORM ? near_latency : platform_latency(network));
    SMPI_init();
    ranks_start();
    outcome->running = true;
    simgrid_run();
    ranks_report_deadlock();
}
