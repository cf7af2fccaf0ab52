/* Which of the loaded objects is MPI, and which are other PMPI tools.
 *
 * This reads their ELF tables and does not ask dlsym, which waits for the loader's lock and which
 * some tools patch to return their own wrappers. */
#pragma once

#include "base/array.h"
#include "job/mpi/entry.h"

#include <link.h>
#include <stdbool.h>

struct objects {
    struct dl_phdr_info mpi;
    ARRAY(struct dl_phdr_info) tools; /* Those that come before MPI, in the order of loading. */
    uint32_t ahead;                   /* How many of them come before us too. */
    bool mpi_is_ahead;                /* Of us. Then all the tools are. */
};

/* Returns false if there is no MPI. When one is `needed`, an unknown kind will do. The caller frees
 * `tools`. Waits for the loader only if MPI was loaded after us, to keep it from being unloaded. */
bool objects_find(struct objects *found, bool needed);
/* The same without the tools. */
bool objects_find_mpi(struct objects *found, bool needed);

/* For a function that the MPI library lacks: the first definition that is not ranktap's, or NULL.
 */
any_function objects_find_elsewhere(const char *name);
/* A variable of MPI's. The executable may hold the copy that everyone uses. */
void *objects_find_variable(const struct dl_phdr_info *mpi, const char *name);

bool objects_is_executable(const struct dl_phdr_info *object);
bool objects_may_be_tool(const struct dl_phdr_info *object);
bool objects_is_this_copy(const struct dl_phdr_info *object);
/* This copy or another. */
bool objects_is_ranktap(const struct dl_phdr_info *object);

/* PMPI_X. */
struct profiling_name {
    char text[80];
};

struct profiling_name objects_profiling_name(enum mpi_function function);
