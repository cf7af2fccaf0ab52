/* Every collective in every form, on three ranks; test_exact_collectives.py has the sizes. */
#include "forms.h"

enum { UNITS = 3, VECTOR_UNITS = 6 };

static MPI_Comm comm;
static int in_place, inter;
static int decoys; /* Ignored arguments look valid, rather than being null. */
static int root;   /* As this rank passes it. */
static int is_root, is_leaf;
static const int *peers; /* World ranks of the group that this rank exchanges with. */

static struct side ignored(void *buffer) {
    static const int many[MAX_PEERS] = {999, 999, 999, 999};
    if (decoys)
        return make_side(buffer, MPI_DOUBLE, 999, many);
    return (struct side){
        .buffer = buffer == MPI_IN_PLACE ? buffer : NULL,
        .count = 999,
        .type = MPI_DATATYPE_NULL,
        .null_arrays = 1,
    };
}

/* The block of each peer has `base + weight * its world rank` units. */
static struct side side_for(void *buffer, int units, int base, int weight) {
    int each[MAX_PEERS];
    for (int i = 0; i < MAX_PEERS; i++)
        each[i] = base + weight * peers[i];
    return make_side(buffer, buffer == out ? MPI_INT : unit_type, units, each);
}

/* The root's own share in Gather and Scatter may be in place. */
static struct side leaf_side(void *buffer, int units) {
    if (is_root && in_place)
        return ignored(MPI_IN_PLACE);
    return is_leaf ? side_for(buffer, units, 0, 0) : ignored(buffer);
}

static struct side root_side(void *buffer) {
    return is_root ? side_for(buffer, UNITS, 1, 1) : ignored(buffer);
}

static void gathers(void) {
    struct side same = leaf_side(out, UNITS), own = leaf_side(out, rank + 1), all = root_side(in);
    FORMS(Gather, Igather, BLOCK(same), BLOCK(all), root, comm);
    FORMS(Gatherv, Igatherv, BLOCK(own), VECTOR(all), root, comm);
}

static void scatters(void) {
    struct side same = leaf_side(in, UNITS), own = leaf_side(in, rank + 1), all = root_side(out);
#ifdef I_MPI_VERSION
    (void)same; /* Intel MPI fails the second start of a persistent Scatter by itself. */
#else
    FORMS(Scatter, Iscatter, BLOCK(all), BLOCK(same), root, comm);
#endif
#ifdef OPEN_MPI
    /* Between groups, Open MPI 4.1 takes the root's counts to be in the receivers' type. */
    if (inter && is_leaf)
        own = make_side(in, MPI_INT, rank + 1, peers);
#endif
    FORMS(Scatterv, Iscatterv, VECTOR(all), BLOCK(own), root, comm);
}

static void rooted(void) {
    /* MPICH 4.0.2 refuses a null send buffer even where it is ignored, so none is passed. */
    const void *from = is_root && in_place ? MPI_IN_PLACE : out;
    void *to = is_root || decoys ? in : NULL;
    FORMS(Bcast, Ibcast, in, UNITS, unit_type, root, comm);
    FORMS(Reduce, Ireduce, from, to, 2 * UNITS, MPI_INT, MPI_MAX, root, comm);
    gathers();
    scatters();
}

static void allgathers(void) {
    struct side same = in_place ? ignored(MPI_IN_PLACE) : side_for(out, UNITS, 0, 0);
    struct side own = in_place ? ignored(MPI_IN_PLACE) : side_for(out, rank + 1, 0, 0);
    struct side all = side_for(in, UNITS, 1, 1);
    FORMS(Allgather, Iallgather, BLOCK(same), BLOCK(all), comm);
    FORMS(Allgatherv, Iallgatherv, BLOCK(own), VECTOR(all), comm);
}

/* World rank i sends 1 + i + 2j units to j; in place that has to be symmetric, 1 + i + j. */
static void alltoalls(void) {
    struct side from = in_place ? ignored(MPI_IN_PLACE) : side_for(out, UNITS, 1 + rank, 2);
    struct side to = side_for(in, UNITS, 1 + (in_place ? 1 : 2) * rank, 1);
    FORMS(Alltoall, Ialltoall, BLOCK(from), BLOCK(to), comm);
    FORMS(Alltoallv, Ialltoallv, VECTOR(from), VECTOR(to), comm);
    mix_types(&from);
    mix_types(&to);
#ifdef MPICH
    /* In place, MPICH 4.0.2's Ialltoallw truncates these types, so plain ints stand in. */
    for (int i = 0; in_place && i < MAX_PEERS; i++) {
        to.large_counts[i] = to.counts[i] = 2 * (1 + rank + peers[i]);
        to.types[i] = MPI_INT;
    }
#endif
    FORMS(Alltoallw, Ialltoallw, from.buffer, COUNTS(from), BYTE_OFFSETS(from), TYPES(from),
          to.buffer, COUNTS(to), BYTE_OFFSETS(to), TYPES(to), comm);
}

static void reductions(void) {
    /* By the size of the local group. Beyond it lie values that must not be read. */
    static const int shares[][MAX_PEERS] = {{6, 99, 99, 99}, {2, 4, 99, 99}, {1, 2, 3, 99}};
    const void *from = in_place ? MPI_IN_PLACE : out;
    int size;
    MPI_Comm_size(comm, &size);
    struct side to = make_side(in, MPI_INT, VECTOR_UNITS / size, shares[size - 1]);
    FORMS(Allreduce, Iallreduce, from, in, 2 * UNITS, MPI_INT, MPI_MAX, comm);
    FORMS(Reduce_scatter, Ireduce_scatter, from, in, COUNTS(to), MPI_INT, MPI_MAX, comm);
    FORMS(Reduce_scatter_block, Ireduce_scatter_block, from, BLOCK(to), MPI_MAX, comm);
    if (inter)
        return;
    FORMS(Scan, Iscan, from, in, 2 * UNITS, MPI_INT, MPI_MAX, comm);
    FORMS(Exscan, Iexscan, from, in, 2 * UNITS, MPI_INT, MPI_MAX, comm);
}

static void barriers(void) {
    cali_begin_region("Barrier");
    MPI_Barrier(comm);
    MPI_Ibarrier(comm, &request);
    finish();
#if MPI_VERSION >= 4
    MPI_Barrier_init(comm, MPI_INFO_NULL, &request);
    start_twice();
#endif
    cali_end_region("Barrier");
}

static void everything(void) {
    rooted();
    allgathers();
    alltoalls();
    reductions();
    barriers();
}

static void with_ignored_arguments(void) {
    rooted();
    if (in_place) {
        allgathers();
        alltoalls();
    }
}

/* The ranks are reversed, and the root is world rank 0. */
static void on_intracommunicator(void) {
    static const int reversed[MAX_PEERS] = {2, 1, 0, 99};
    comm = reversed_world();
    peers = reversed;
    root = 2;
    is_root = rank == 0;
    is_leaf = 1;
    run_setting("plain", everything);
    in_place = 1;
    run_setting("in_place", everything);
    decoys = 1;
    run_setting("in_place_decoys", with_ignored_arguments);
    in_place = decoys = 0;
    MPI_Comm_free(&comm);
}

/* World rank 0 faces world ranks 1 and 2. The root is world rank 0, and then world rank 2. */
static void on_intercommunicator(void) {
    static const int alone[MAX_PEERS] = {0, 99, 99, 99}, pair[MAX_PEERS] = {1, 2, 99, 99};
    static const int roots_in_pair[] = {1, MPI_PROC_NULL, MPI_ROOT};
    comm = make_intercomm();
    inter = 1;
    peers = rank == 0 ? pair : alone;
    root = rank == 0 ? MPI_ROOT : 0;
    is_root = rank == 0;
    is_leaf = rank != 0;
    run_setting("inter", everything);
    root = roots_in_pair[rank];
    is_root = rank == 2;
    is_leaf = rank == 0;
    run_setting("inter_bystander", with_ignored_arguments);
    decoys = 1;
    run_setting("inter_bystander_decoys", with_ignored_arguments);
    MPI_Comm_free(&comm);
}

/* Sizes past 2^31 bytes. On MPI_COMM_SELF nothing is copied, so the memory is never touched. */
static void huge(void) {
    const int doubles = (1 << 28) + 1;
    double *data = calloc(doubles, sizeof *data);
    MPI_Datatype whole;
    CHECK(data != NULL);
    MPI_Type_contiguous(doubles, MPI_DOUBLE, &whole);
    MPI_Type_commit(&whole);
    MPI_Bcast(data, doubles, MPI_DOUBLE, 0, MPI_COMM_SELF);
    MPI_Gather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data, 1, whole, 0, MPI_COMM_SELF);
#if MPI_VERSION >= 4
    MPI_Bcast_c(data, (MPI_Count)(doubles * sizeof *data), MPI_BYTE, 0, MPI_COMM_SELF);
#endif
    MPI_Type_free(&whole);
    free(data);
}

int main(void) {
    /* With its default algorithm, MPICH 4.0.2 fails the second start of a persistent Scatter. */
    setenv("MPIR_CVAR_ISCATTER_INTRA_ALGORITHM", "tsp_tree", 1);
    start_job(3, MPI_THREAD_SINGLE);
    make_unit_type();
    on_intracommunicator();
    on_intercommunicator();
    RUN(huge);
    MPI_Type_free(&unit_type);
    MPI_Finalize();
    return 0;
}
