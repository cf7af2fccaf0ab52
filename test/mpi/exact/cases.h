/* What the programs that run many cases in one job share. Each case is a region of its own. */
#ifndef CASES_H
#define CASES_H

#include <caliper/cali.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* GCC takes MPICH's MPI_STATUSES_IGNORE, the address 1, for an array that is too short. */
#if defined(MPICH) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) check((condition), #condition, __LINE__)
#define RUN(name) run_case(#name, name)

enum { BUFFER_INTS = 16384 };

static int rank;
static int peer; /* The other rank, in two-rank programs. */
static int out[BUFFER_INTS];
/* MPICH 4.0 puts data below a window whose start is not a multiple of 16. */
static __attribute__((aligned(16))) int in[BUFFER_INTS];

static inline void check(int holds, const char *text, int line) {
    if (!holds) {
        fprintf(stderr, "CHECK FAILED on rank %d, line %d: %s\n", rank, line, text);
        exit(3);
    }
}

static inline void start_job(int ranks, int thread_level) {
    int size, provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(size == ranks && provided >= thread_level);
    peer = 1 - rank;
    for (int i = 0; i < BUFFER_INTS; i++)
        out[i] = i + 1;
}

static inline void run_case(const char *name, void (*body)(void)) {
    memset(in, 0, sizeof in);
    MPI_Barrier(WORLD);
    cali_begin_region(name);
    body();
    cali_end_region(name);
}

static inline int ints_in(const MPI_Status *status) {
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    return count;
}

/* Polls without consuming the requests, so that the next completion call has a fixed result. */
static inline void settle(int count, const MPI_Request *requests) {
    for (int i = 0; i < count; i++) {
        for (int done = 0; !done;)
            MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE);
    }
}

/* All ranks in reverse order, so that a rank taken for a world rank shows. */
static inline MPI_Comm reversed_world(void) {
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    return reversed;
}

/* Joins world rank 0 on one side to all the others, in order, on the other. */
static inline MPI_Comm make_intercomm(void) {
    MPI_Comm side, inter;
    MPI_Comm_split(WORLD, rank > 0, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 0 ? 1 : 0, 7, &inter);
    MPI_Comm_free(&side);
    return inter;
}

#endif
