/* MPIs differ in their types and constants, so lib/job/mpi is compiled once for each. Such a copy
 * is a *back end*. All are linked into the library, and the one that fits the program's MPI is
 * chosen as soon as that MPI is loaded. The others then do nothing. */
#pragma once

#include "job/backends/caller.h"
#include "job/core/job.h"

enum { BACKEND_SEES_NO_MPI = -1, BACKEND_DOES_NOT_FIT = 0 };

struct backend {
    const char *name; /* Such as "mpich-4.0.2". */
    /* A variable that this MPI's own launcher sets. */
    const char *launcher_variable;

    /* How well it fits the MPI that is loaded: one of the above, or more for a better fit. If an
     * MPI `is_needed`, an unknown kind counts as one. */
    int (*fit)(bool is_needed);
    /* For a program that has none: see library_find. */
    void (*load_mpi)(void);
    /* Where a call of that function is to go, until backends_set_target says otherwise. */
    any_function (*target_named)(const char *name);

    struct job_ops ops; /* All but `configure`. */
};

/* Inside a back end, its own descriptor. The build renames each. */
extern INTERNAL const struct backend this_backend;

/* For job/mpi/sites.c. Back ends share it, since a library that is opened late gets only some 1,600
 * bytes of such variables. */
extern INTERNAL THREAD_LOCAL uint64_t backends_site_keys[16];

/* The chosen one, or NULL while there is no MPI. If none fits, one is chosen to pass calls through.
 * With `mpi_is_needed`, an MPI is loaded if there is none. It may wait for the loader. */
const struct backend *backends_choose(bool mpi_is_needed);
/* The chosen one, or until then the likeliest. */
const struct backend *backends_current(void);
/* Such as "mpich-4.0.2, openmpi-4.1.4". */
void backends_add_names(struct text *text);
