/* write_large OUTPUT SIDE: writes the profile of a made-up stencil code on SIDE^3 ranks, whose
 * middle ranks have more chemistry to do. */
#include "base/file.h"
#include "cali/cali.h"
#include "profile/shares.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char recipe[] =
    "title Made up\ncpu *\nevent all ALL\nevent stalls STALLS\n"
    "slots = all\nbe_bound = stalls / slots\nbad_spec = 0.05 * all / slots\n"
    "fe_bound = 0.1 * all / slots\nretiring = 0.85 - be_bound\n";

static struct profile *profile;
static uint32_t rank;

static void put(uint32_t node, const char *metric, double value) {
    profile_add_value(profile, node, profile_metric(profile, metric, ""), rank, round(value));
}

static uint32_t visit(uint32_t parent, const char *name, double seconds, double mpi_seconds) {
    bool mpi = strncmp(name, "MPI_", 4) == 0;
    uint32_t node = profile_node(profile, parent, mpi ? ATTRIBUTE_MPI : "region", name);
    put(node, METRIC_CALLS, 1000);
    put(node, METRIC_TIME, 1e9 * seconds);
    if (!mpi)
        put(node, METRIC_COMPUTE, 1e9 * (seconds - mpi_seconds));
    return node;
}

static void compute(uint32_t parent, const char *name, double seconds, double stalled) {
    uint32_t node = visit(parent, name, seconds, 0);
    put(node, METRIC_SELF, 1e9 * seconds);
    put(node, "papi.ALL", 1e9 * seconds);
    put(node, "papi.ALL.self", 1e9 * seconds);
    put(node, "papi.STALLS", 1e9 * seconds * stalled);
    put(node, "papi.STALLS.self", 1e9 * seconds * stalled);
}

/* To the 26 neighbours: faces, edges and corners. */
static void send_halos(uint32_t node, int side, int x, int y, int z) {
    static const char *const classes[] = {"p2p.sent.size.16", "p2p.sent.size.10",
                                          "p2p.sent.size.4"};
    double counts[3] = {0}, bytes = 0;
    for (int i = 0; i < 27; i++) {
        int dx = i % 3 - 1, dy = i / 3 % 3 - 1, dz = i / 9 - 1;
        int kind = abs(dx) + abs(dy) + abs(dz) - 1;
        if (kind < 0)
            continue;
        int to = (x + dx + side) % side +
                 side * ((y + dy + side) % side + side * ((z + dz + side) % side));
        uint64_t sent = 1000 * (UINT64_C(32768) >> 6 * kind);
        profile_add_pair(profile, &(struct profile_pair){rank, (uint32_t)to, 1000, sent});
        counts[kind] += 1000;
        bytes += (double)sent;
    }
    for (int kind = 0; kind < 3; kind++)
        put(node, classes[kind], counts[kind]);
    put(node, "p2p.sent.count", 26000);
    put(node, "p2p.sent", bytes);
}

static void add_rank(int side) {
    int x = (int)rank % side, y = (int)rank / side % side, z = (int)rank / side / side;
    double distance = hypot(hypot(x - side / 2., y - side / 2.), z - side / 2.) / side;
    double chemistry = 10 + 20 * exp(-16 * distance * distance), waiting = 31 - chemistry;
    char host[16];
    snprintf(host, sizeof host, "node%u", rank / 64);
    profile_add_rank(profile, &(struct profile_rank){rank, host, UINT64_C(100000000000),
                                                     (uint64_t)(1e9 * (waiting + 4))});
    uint32_t step = visit(PROFILE_ROOT, "step", 100, waiting + 4);
    uint32_t hydro = visit(step, "hydro", 65, 0);
    compute(hydro, "fluxes", 40, 0.6);
    compute(hydro, "limiter", 15, 0.2);
    compute(hydro, "update", 10, 0.35);
    compute(step, "chemistry", chemistry, 0.1);
    uint32_t halo = visit(step, "halo", 4, 4);
    send_halos(visit(halo, "MPI_Isend", 1, 1), side, x, y, z);
    visit(halo, "MPI_Waitall", 3, 3);
    visit(visit(step, "time_step", waiting, waiting), "MPI_Allreduce", waiting, waiting);
}

int main(int argc, char **argv) {
    profile = argc == 3 ? profile_new() : NULL;
    if (!profile)
        return 2;
    int side = (int)strtol(argv[2], NULL, 10);
    profile->size = (uint32_t)(side * side * side);
    profile_set_rank_fact(profile, 0, FACT_RECIPE, recipe);
    for (rank = 0; rank < profile->size; rank++)
        add_rank(side);
    profile_finish(profile);
    struct text content = {0};
    struct error error;
    cali_write(profile, &content);
    bool done = file_replace(argv[1], &content, &error);
    text_free(&content);
    profile_free(profile);
    return !done;
}
