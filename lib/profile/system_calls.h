/* The library functions that take time without computing, as they appear in sampled stacks. Those
 * for files are in file_calls.h. */
#pragma once

enum system_use {
    SYSTEM_UNUSED,
    SYSTEM_SLEEPING,
    SYSTEM_BLOCKING, /* On something outside the job: a socket, a file's lock or another process. */
    SYSTEM_ALLOCATING,
    SYSTEM_LOCKING,
    SYSTEM_IN_MPI4PY, /* Outside MPI itself, where it mostly pickles objects. */
    SYSTEM_IN_CUDA,   /* Giving a GPU work, or waiting for it. */
    SYSTEM_ON_FOLDERS,
    SYSTEM_ATOMIC,
    SYSTEM_USES
};

/* mpi4py's compiled functions have no useful names, so they all go by this one. */
#define SYSTEM_MPI4PY_NAME "mpi4py"
/* Atomic instructions in the user's code pass for calls of this. */
#define SYSTEM_ATOMIC_NAME "atomic updates"

enum system_use system_use_of(const char *function);
