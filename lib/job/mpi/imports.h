/* The MPI functions that the loaded objects import. */
#pragma once

#include <stdbool.h>

enum call_origin {
    ORIGIN_PROGRAM,
    ORIGIN_MPI,    /* Or another PMPI tool. */
    ORIGIN_EITHER, /* They are one file. */
};

/* Who made the call of `function` that returns to `address`. A callback that ends in an MPI call
 * returns straight into MPI, so the address alone does not tell: MPI must import the function too.
 */
enum call_origin imports_origin(const void *address, const char *function);

/* Has the loaded objects call `replacement` for `function`. False if none imports it. */
bool imports_replace(const char *function, void (*replacement)(void));

/* As in job_ops. */
void redirect_fortran_imports(void);
bool mpi_init_expected(void);
