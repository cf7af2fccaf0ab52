/* The MPI library that the program uses. The shared libranktap links none, because merely loading
 * one changes a process; it finds the program's at the first MPI call. The static one, built with
 * RANKTAP_STATIC, also refers to it directly, since MPI may be static too. */
#pragma once

/* The wrappers cover deprecated functions too. */
#define OMPI_WANT_MPI_INTERFACE_WARNING 0
#include <mpi.h>

#include "job/mpi/entry.h"
#include "mpi_wrappers.h"

#include <stdbool.h>

#define PMPI(name) ((__typeof__(&PMPI_##name))library_own[FUNCTION_##name])
#define NEXT(name) ((__typeof__(&PMPI_##name))library_next[FUNCTION_##name])

/* It is not wrapped, so PMPI() does not know it. */
extern INTERNAL __typeof__(&PMPI_Initialized) library_initialized;

#ifdef OPEN_MPI
/* Open MPI's handles are the addresses of its variables. */
/* clang-format off */
#define LIBRARY_HANDLES(X) \
    X(ompi_mpi_comm_world) X(ompi_mpi_comm_self) X(ompi_mpi_comm_null) X(ompi_mpi_group_null) \
    X(ompi_request_null) X(ompi_message_no_proc) X(ompi_mpi_byte) X(ompi_mpi_int) \
    X(ompi_mpi_op_no_op) X(ompi_mpi_op_max) X(ompi_mpi_errors_return) X(ompi_mpi_info_null) \
    X(ompi_mpi_datatype_null) X(ompi_mpi_errors_are_fatal) X(ompi_mpi_file_null) \
    X(ompi_mpi_op_sum) X(ompi_mpi_op_min) X(ompi_mpi_op_prod) X(ompi_mpi_op_land) \
    X(ompi_mpi_op_band) X(ompi_mpi_op_lor) X(ompi_mpi_op_bor) X(ompi_mpi_op_lxor) \
    X(ompi_mpi_op_bxor) X(ompi_mpi_op_maxloc) X(ompi_mpi_op_minloc) X(ompi_mpi_uint64_t) \
    X(ompi_mpi_char) X(ompi_mpi_long) X(ompi_mpi_float) X(ompi_mpi_double) X(ompi_mpi_integer) \
    X(ompi_mpi_real) X(ompi_mpi_dblprec)
/* clang-format on */
#define LIBRARY_HANDLE_NUMBER(name) HANDLE_##name,
enum { LIBRARY_HANDLES(LIBRARY_HANDLE_NUMBER) HANDLE_COUNT };
extern INTERNAL void *library_handles[HANDLE_COUNT];
/* MPI_Comm_create_group without its checks, so that it takes a negative tag. May be NULL. */
extern INTERNAL __typeof__(&PMPI_Comm_create_group) library_create_group_unchecked;
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) ((type)library_handles[HANDLE_##name])
#endif

enum library_state {
    LIBRARY_ABSENT,  /* Or another back end serves it. */
    LIBRARY_FOREIGN, /* No back end fits it: calls only pass through. */
    LIBRARY_READY,
};

/* Looks for MPI and fills the tables, once. With `load`, loads the one we were built for if there
 * is none: --as-needed drops it from a program that is linked to libranktap.so.0 itself, and not
 * through libranktap.so. Otherwise it waits for the loader only if MPI was loaded after us. */
enum library_state library_find(bool load);
/* As struct backend's `fit` and `load_mpi`. */
int library_fit(bool needed);
void library_load(void);

/* The path of the library that was found. */
const char *library_path(void);
/* What MPICH says of itself, from its version number on. NULL for another MPI. */
const char *library_mpich_version(void);

/* Has MPI call the function as it frees the communicator, after those of any later attributes. */
void library_call_on_free(MPI_Comm comm, MPI_Comm_delete_attr_function *function);
