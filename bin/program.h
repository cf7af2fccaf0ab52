/* What kind of program a file holds, for `ranktap run`. */
#pragma once

struct program {
    enum { PROGRAM_OTHER, PROGRAM_DYNAMIC, PROGRAM_STATIC } linking;
    const char *mpi;      /* "MPICH" or "Open MPI" if it links one directly, else NULL. */
    char mpi_library[64]; /* The library that shows it. */
};

/* Looks `name` up as execvp would. Scripts and missing files are PROGRAM_OTHER. */
struct program program_inspect(const char *name);
