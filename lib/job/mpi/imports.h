/* The MPI functions that the loaded objects import, and how to lead those elsewhere. */
#pragma once

#include "job/mpi/entry.h"

#include <link.h>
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

/* Points one import at `to`, unless another tool has already turned it from the function that is
 * `expected`. With NULL for that, whatever it leads to is replaced. */
void imports_redirect(const struct dl_phdr_info *object, void **slot, any_function to,
                      any_function expected);
/* Changes the object's symbol table, so that the loader's later look-ups of `name` find `to`. */
void imports_redirect_export(const struct dl_phdr_info *object, const char *name, any_function to);

/* Has the loaded objects call `replacement` for `function`. False if none imports it. */
bool imports_replace(const char *function, void (*replacement)(void));

/* As in job_ops. */
bool mpi_init_expected(void);
