/* Calls a collective in all its forms, with arguments that suit each. */
#ifndef FORMS_H
#define FORMS_H

#include "cases.h"

enum { MAX_PEERS = 4, BLOCK_INTS = 64 };

/* The send or the receive arguments of a collective. A unit is 8 bytes. */
struct side {
    void *buffer;
    int count;
    MPI_Datatype type;
    int counts[MAX_PEERS], offsets[MAX_PEERS], byte_offsets[MAX_PEERS];
    MPI_Count large_counts[MAX_PEERS];
    MPI_Aint large_offsets[MAX_PEERS], large_byte_offsets[MAX_PEERS];
    MPI_Datatype types[MAX_PEERS];
    int null_arrays;
};

/* Two ints with a gap after them. Receiving these where ints were sent shows a mixed-up side. */
static MPI_Datatype unit_type;

static inline void make_unit_type(void) {
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, 3 * sizeof(int), &unit_type);
    MPI_Type_commit(&unit_type);
    MPI_Type_free(&pair);
}

/* `units` for the calls that take one count, `each[peer]` for those that take an array. */
static inline struct side make_side(void *buffer, MPI_Datatype type, int units, const int *each) {
    int per_unit = type == MPI_INT ? 2 : 1;
    struct side side = {.buffer = buffer, .count = units * per_unit, .type = type};
    for (int i = 0; i < MAX_PEERS; i++) {
        side.large_counts[i] = side.counts[i] = each[i] * per_unit;
        side.large_offsets[i] = side.offsets[i] = i * BLOCK_INTS;
        side.large_byte_offsets[i] = side.byte_offsets[i] = i * BLOCK_INTS * (int)sizeof(int);
        side.types[i] = type;
    }
    return side;
}

/* For the w calls: the block of peer 1 is described by the other type than the rest. */
static inline void mix_types(struct side *side) {
    int ints = side->type == MPI_INT;
    side->types[1] = ints ? unit_type : MPI_INT;
    side->large_counts[1] = side->counts[1] = ints ? side->counts[1] / 2 : side->counts[1] * 2;
}

static int large_form;

static inline const void *array_for_form(const struct side *side, const int *small,
                                         const void *large) {
    if (side->null_arrays)
        return NULL;
    return large_form ? large : small;
}

/* These stand for a side's arrays among the arguments of FORMS, at the width that a form takes. */
#define ARRAY(side, name) array_for_form(&(side), (side).name, (side).large_##name)
#define COUNTS(side) ARRAY(side, counts)
#define OFFSETS(side) ARRAY(side, offsets)
#define BYTE_OFFSETS(side) ARRAY(side, byte_offsets)
#define TYPES(side) ((side).null_arrays ? NULL : (side).types)
#define BLOCK(side) (side).buffer, (side).count, (side).type
#define VECTOR(side) (side).buffer, COUNTS(side), OFFSETS(side), (side).type

static MPI_Request request;

static inline void finish(void) { MPI_Wait(&request, MPI_STATUS_IGNORE); }

static inline void start_twice(void) {
    MPI_Start(&request);
    finish();
    MPI_Startall(1, &request);
    finish();
    MPI_Request_free(&request);
}

#if MPI_VERSION >= 4
#define MPI_4_FORMS(name, immediate, ...)                      \
    MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request);   \
    start_twice();                                             \
    large_form = 1;                                            \
    MPI_##name##_c(__VA_ARGS__);                               \
    MPI_##immediate##_c(__VA_ARGS__, &request);                \
    finish();                                                  \
    MPI_##name##_init_c(__VA_ARGS__, MPI_INFO_NULL, &request); \
    start_twice();                                             \
    large_form = 0
#else
#define MPI_4_FORMS(name, immediate, ...)
#endif

/* Runs every form in a region named after the collective. */
#define FORMS(name, immediate, ...)                \
    do {                                           \
        cali_begin_region(#name);                  \
        MPI_##name(__VA_ARGS__);                   \
        MPI_##immediate(__VA_ARGS__, &request);    \
        finish();                                  \
        MPI_4_FORMS(name, immediate, __VA_ARGS__); \
        cali_end_region(#name);                    \
    } while (0)

/* A region for each rank keeps one rank's excess from hiding another's lack in the sum. */
static inline void run_setting(const char *setting, void (*body)(void)) {
    char name[64];
    snprintf(name, sizeof name, "%s on %d", setting, rank);
    run_case(name, body);
}

#endif
