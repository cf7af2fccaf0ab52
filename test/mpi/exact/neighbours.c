/* The neighbour collectives in every form, on three ranks and each kind of topology. */
#include "forms.h"

enum { UNITS = 3, NONE = MPI_PROC_NULL, END = 99 };

struct neighbours {
    int sources[MAX_PEERS], targets[MAX_PEERS];
};

static MPI_Comm comm;
static struct neighbours mine;

/* Slots of MPI_PROC_NULL, and those past the end, get a size too, which must not be counted. */
static struct side side_for(void *buffer, int units, const int *ranks, int base, int weight) {
    int each[MAX_PEERS];
    for (int i = 0; i < MAX_PEERS; i++)
        each[i] = ranks[i] == NONE ? 5 : base + weight * ranks[i];
    return make_side(buffer, buffer == out ? MPI_INT : unit_type, units, each);
}

static void allgathers(void) {
    struct side same = side_for(out, UNITS, mine.targets, 0, 0);
    struct side own = side_for(out, rank + 1, mine.targets, 0, 0);
    struct side all = side_for(in, UNITS, mine.sources, 1, 1);
    FORMS(Neighbor_allgather, Ineighbor_allgather, BLOCK(same), BLOCK(all), comm);
    FORMS(Neighbor_allgatherv, Ineighbor_allgatherv, BLOCK(own), VECTOR(all), comm);
}

/* Rank i sends 1 + i + 2j units to j. */
static void alltoalls(void) {
    struct side from = side_for(out, UNITS, mine.targets, 1 + rank, 2);
    struct side to = side_for(in, UNITS, mine.sources, 1 + 2 * rank, 1);
    FORMS(Neighbor_alltoall, Ineighbor_alltoall, BLOCK(from), BLOCK(to), comm);
    FORMS(Neighbor_alltoallv, Ineighbor_alltoallv, VECTOR(from), VECTOR(to), comm);
#ifdef MPICH
    /* MPICH 4.0.2 reads past its copy of the counts unless in-degree and out-degree are equal. */
    if (memcmp(mine.sources, mine.targets, sizeof mine.sources) != 0)
        return;
#endif
    mix_types(&from);
    mix_types(&to);
    FORMS(Neighbor_alltoallw, Ineighbor_alltoallw, out, COUNTS(from), from.large_byte_offsets,
          from.types, in, COUNTS(to), to.large_byte_offsets, to.types, comm);
}

static void everything(void) {
    allgathers();
    alltoalls();
}

static void run_topology(const char *name) {
    run_setting(name, everything);
    MPI_Comm_free(&comm);
}

static void cartesian(const char *name, int dimensions, const int *lengths, int periodic) {
    const int periods[] = {periodic, periodic};
    int slots[MAX_PEERS] = {END, END, END, END};
    MPI_Cart_create(WORLD, dimensions, lengths, periods, 0, &comm);
    for (int i = 0; i < 2 * dimensions; i += 2)
        MPI_Cart_shift(comm, i / 2, 1, &slots[i], &slots[i + 1]);
    memcpy(mine.sources, slots, sizeof slots);
    memcpy(mine.targets, slots, sizeof slots);
    run_topology(name);
}

/* A rank alone on an open line has two slots and no neighbour. */
static void isolated(void) {
    const int length = 1, periodic = 0;
    MPI_Cart_create(MPI_COMM_SELF, 1, &length, &periodic, 0, &comm);
    mine = (struct neighbours){{NONE, NONE, END, END}, {NONE, NONE, END, END}};
    run_topology("isolated");
}

static void star(void) {
    const int ends[] = {2, 3, 4}, edges[] = {1, 2, 0, 0};
    const struct neighbours centre = {{1, 2, END, END}, {1, 2, END, END}};
    const struct neighbours tip = {{0, END, END, END}, {0, END, END, END}};
    MPI_Graph_create(WORLD, 3, ends, edges, 0, &comm);
    mine = rank == 0 ? centre : tip;
    run_topology("star");
}

/* Each rank sends to the higher ones, so rank 0 has no source and rank 2 no target. */
static void directed(void) {
    const int weights[] = {1, 1};
    const struct neighbours all[] = {
        {{END, END, END, END}, {1, 2, END, END}},
        {{0, END, END, END}, {2, END, END, END}},
        {{0, 1, END, END}, {END, END, END, END}},
    };
    mine = all[rank];
    MPI_Dist_graph_create_adjacent(WORLD, rank, mine.sources, weights, 2 - rank, mine.targets,
                                   weights, MPI_INFO_NULL, 0, &comm);
    run_topology("directed");
}

int main(void) {
    const int lengths[] = {3, 1};
    start_job(3, MPI_THREAD_SINGLE);
    make_unit_type();
    cartesian("line", 1, lengths, 0);
    cartesian("torus", 2, lengths, 1);
    isolated();
    star();
    directed();
    MPI_Type_free(&unit_type);
    MPI_Finalize();
    return 0;
}
