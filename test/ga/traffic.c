/* Global Arrays programs of known traffic. The argument names one. */
#include "../mpi/library_mode.h"

#include <caliper/cali.h>
#include <dlfcn.h>
#include <ga.h>
#include <macdecls.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 12, CELLS = SIDE * SIDE };

static int me, ranks;
static double buffer[CELLS], one = 1;

/* Of doubles, in equal parts by rank. */
static int create_line(const char *name, int per_rank) {
    int starts[8], length = per_rank * ranks;
    for (int i = 0; i < ranks; i++)
        starts[i] = per_rank * i;
    int array = NGA_Create_irreg(C_DBL, 1, &length, (char *)name, &ranks, starts);
    GA_Zero(array);
    return array;
}

static void get(int array, int lo, int hi) { NGA_Get(array, &lo, &hi, buffer, NULL); }

/* Rank 0 holds 0-9 and rank 1 holds 10-19. Only rank 0 moves data. */
static void every_call(void) {
    int line = create_line("line", 10), lo = 7, hi = 14, skip = 3, zero = 0;
    int counter = NGA_Create(C_LONG, 1, (int[]){1}, "counter", NULL);
    int *picked[] = {(int[]){1}, (int[]){12}, (int[]){19}};
    ga_nbhdl_t requests[3];
    GA_Zero(counter);
    CALI_MARK_BEGIN("work");
    if (me == 0) {
        NGA_Put(line, &lo, &hi, buffer, NULL);
        NGA_Get(line, &lo, &hi, buffer, NULL);
        NGA_Acc(line, &lo, &hi, buffer, NULL, &one);
        NGA_NbPut(line, &lo, &hi, buffer, NULL, &requests[0]);
        NGA_NbAcc(line, &lo, &hi, buffer, NULL, &one, &requests[1]);
        NGA_NbGet(line, &lo, &hi, buffer + 8, NULL, &requests[2]);
        for (int i = 0; i < 3; i++)
            NGA_NbWait(&requests[i]);
        NGA_Strided_put(line, &lo, &hi, &skip, buffer, &zero);
        NGA_Strided_get(line, &lo, &hi, &skip, buffer, &zero);
        NGA_Strided_acc(line, &lo, &hi, &skip, buffer, &zero, &one);
        NGA_Scatter(line, buffer, picked, 3);
        NGA_Gather(line, buffer, picked, 3);
        NGA_Scatter_acc(line, buffer, picked, 3, &one);
    }
    NGA_Read_inc(counter, &zero, 1);
    GA_Brdcst(buffer, 24, 0);
    GA_Dgop(buffer, 5, "+");
    GA_Pgroup_brdcst(GA_Pgroup_get_world(), buffer, 16, 0);
    GA_Pgroup_dgop(GA_Pgroup_get_world(), buffer, 7, "+");
    GA_Pgroup_sync(GA_Pgroup_get_world());
    GA_Sync();
    CALI_MARK_END("work");
}

static void names(void) {
    int first = create_line("first", 4), other = create_line("other", 4), lo = 0, hi = 1;
    ga_nbhdl_t requests[100];
    get(first, 0, 0);
    GA_Destroy(first);
    int second = NGA_Create(C_INT, 1, (int[]){8}, "second, \"odd\"", NULL);
    printf("reused %d\n", first == second);
    get(second, 0, 2);
    GA_Deallocate(second);
    GA_Set_array_name(second, "renamed");
    GA_Allocate(second);
    get(second, 0, 4);
    for (int i = 0; i < 100; i++) {
        ga_nbhdl_t request = 0;
        NGA_NbGet(i % 4 ? other : second, &lo, &hi, buffer, NULL, &request);
        requests[i] = request;
    }
    for (int i = 100; i-- > 0;)
        NGA_NbWait(&requests[i]);
    /* Each rank is rank 0 of a group of its own. */
    int group = GA_Pgroup_split(GA_Pgroup_get_world(), ranks);
    get(NGA_Create_config(C_DBL, 1, (int[]){4}, "alone", NULL, group), 0, 3);
}

static int create_square(const char *layout) {
    int array = GA_Create_handle(), block[] = {2, 5}, grid[] = {ranks / 2, 2};
    GA_Set_data(array, 2, (int[]){SIDE, SIDE}, C_DBL);
    GA_Set_array_name(array, (char *)layout);
    if (strcmp(layout, "cyclic") == 0)
        GA_Set_block_cyclic(array, block);
    if (strcmp(layout, "scalapack") == 0)
        GA_Set_block_cyclic_proc_grid(array, block, grid);
    if (strcmp(layout, "tiled") == 0)
        GA_Set_tiled_proc_grid(array, block, grid);
    if (strcmp(layout, "irregular") == 0)
        GA_Set_irreg_distr(array, ranks == 2 ? (int[]){0, 0, 3} : (int[]){0, 7, 0, 3}, grid);
    if (strcmp(layout, "restricted") == 0)
        GA_Set_restricted(array, (int[]){ranks - 1}, 1);
    if (strcmp(layout, "mirrored") == 0)
        GA_Set_pgroup(array, GA_Pgroup_get_mirror());
    GA_Allocate(array);
    return array;
}

/* Each rank writes its number into the memory that it holds, so the values read show the owners. */
static void read_random_patches(const char *layout, int cyclic) {
    int array = create_square(layout), lo[2], hi[2], ld[2] = {SIDE}, bytes[8] = {0};
    double *held = NULL;
    int length = 0;
    if (cyclic) {
        NGA_Access_block_segment(array, me, &held, &length);
    } else {
        NGA_Distribution(array, me, lo, hi);
        if (lo[0] >= 0 && hi[0] >= lo[0]) {
            NGA_Access(array, lo, hi, &held, ld);
            length = (hi[0] - lo[0] + 1) * (hi[1] - lo[1] + 1);
        }
    }
    for (int i = 0; i < length; i++)
        held[i] = me;
    GA_Sync();
    for (int round = 0; me == 0 && round < 12; round++) {
        int skip[2] = {1, 1}, count[2];
        for (int i = 0; i < 2; i++) {
            lo[i] = rand() % SIDE;
            hi[i] = lo[i] + rand() % (SIDE - lo[i]);
            skip[i] += cyclic || round % 2 ? 0 : rand() % 3;
            count[i] = (hi[i] - lo[i]) / skip[i] + 1;
        }
        if (skip[0] * skip[1] > 1)
            NGA_Strided_get(array, lo, hi, skip, buffer, &count[1]);
        else
            NGA_Get(array, lo, hi, buffer, &count[1]);
        for (int i = 0; i < count[0] * count[1]; i++)
            bytes[(int)buffer[i]] += sizeof *buffer;
    }
    for (int rank = 0; me == 0 && rank < ranks; rank++)
        printf("%s %d %d\n", layout, rank, bytes[rank]);
    GA_Sync();
}

static void layouts(void) {
    static const char *const all[] = {"cyclic",    "scalapack",  "tiled",   "regular",
                                      "irregular", "restricted", "mirrored"};
    srand(7);
    for (int i = 0; i < 7; i++)
        read_random_patches(all[i], i < 3);
}

/* Three elements of each type, and then one field of three elements of the program's own. */
static void types(void) {
    int own = NGA_Register_type(24), lo = 0, hi = 2, array = 0;
    int all[] = {C_INT, C_LONG, C_LONGLONG, C_FLOAT, C_DBL, C_SCPL, C_DCPL, own};
    ga_nbhdl_t request;
    for (int i = 0; i < 8; i++) {
        array = NGA_Create_ghosts(all[i], 1, (int[]){4}, (int[]){1}, (char[]){(char)('0' + i), 0},
                                  NULL);
        get(array, lo, hi);
        GA_Destroy(array);
    }
    array = NGA_Create(own, 1, (int[]){4}, "fields", NULL);
    NGA_Put_field(array, &lo, &hi, 8, 4, buffer, &hi);
    NGA_Get_field(array, &lo, &hi, 8, 4, buffer, &hi);
    NGA_Nbput_field(array, &lo, &hi, 8, 4, buffer, &hi, &request);
    NGA_NbWait(&request);
    NGA_Nbget_field(array, &lo, &hi, 8, 4, buffer, &hi, &request);
    NGA_NbWait(&request);
    NGA_Gather(array, buffer, NULL, 0);
}

/* Operations that are never waited for fill the table of pending ones, again and again. */
static void abandoned(void) {
    int lost = create_line("lost", 1), kept = create_line("kept", 1);
    ga_nbhdl_t requests[100] = {0}, unused = 0;
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 500; i++)
            NGA_NbGet(lost, &me, &me, buffer, NULL, &unused);
        for (int i = 0; i < 100; i++)
            NGA_NbGet(kept, &me, &me, buffer, NULL, &requests[i]);
        for (int i = 0; i < 100; i++)
            NGA_NbWait(&requests[i]);
    }
}

/* A sampler that took exactly every fourth operation would time one array only. */
static void rhythm(void) {
    int arrays[] = {create_line("a", 1), create_line("b", 1), create_line("c", 1),
                    create_line("d", 1)};
    for (int i = 0; i < 8000; i++)
        get(arrays[i % 4], me, me);
}

static void many_gets(void) {
    int line = create_line("line", 1);
    for (int i = 0; i < 100000; i++)
        get(line, me, me);
}

/* Ranks stop together, so that each makes as many operations. */
static void hammer(int owner) {
    int line = create_line("tasks", 1), going = 1;
    for (double start = MPI_Wtime(); going;) {
        for (int i = 0; i < 20; i++)
            get(line, owner, owner);
        going = MPI_Wtime() < start + 1;
        MPI_Allreduce(MPI_IN_PLACE, &going, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    }
}

/* Calls inside the frames of another mode are the program's, and not GA's own. */
static void in_other_mode(void) {
    void *mode = dlopen("./library.so", RTLD_NOW);
    __typeof__(library_call) *call = mode ? dlsym(mode, "library_call") : NULL;
    if (!call || !call(LIBRARY_TYPED, "typed", rhythm) || !call(LIBRARY_NAMED, "named", rhythm))
        abort();
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    GA_Initialize();
    MA_init(C_DBL, 100000, 100000);
    me = GA_Nodeid();
    ranks = GA_Nnodes();
    if (strcmp(argv[1], "calls") == 0 || strcmp(argv[1], "killed") == 0)
        every_call();
    if (strcmp(argv[1], "killed") == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
        raise(SIGKILL);
    }
    if (strcmp(argv[1], "names") == 0)
        names();
    if (strcmp(argv[1], "layouts") == 0)
        layouts();
    if (strcmp(argv[1], "rhythm") == 0)
        rhythm();
    if (strcmp(argv[1], "many") == 0)
        many_gets();
    if (strcmp(argv[1], "hot_owner") == 0)
        hammer(0);
    if (strcmp(argv[1], "hot_array") == 0)
        hammer((me + 1) % ranks);
    if (strcmp(argv[1], "abandoned") == 0)
        abandoned();
    if (strcmp(argv[1], "types") == 0)
        types();
    if (strcmp(argv[1], "other_mode") == 0)
        in_other_mode();
    GA_Terminate();
    return MPI_Finalize();
}
