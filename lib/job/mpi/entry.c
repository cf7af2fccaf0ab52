/* The tables that are not generated. The others are in mpi_entries.c and mpi_wrappers.c. */
#include "job/mpi/entry.h"

#include "base/text.h"

#define NAME(name, kind) "MPI_" #name,
const char *const function_names[FUNCTION_COUNT] = {MPI_FUNCTIONS(NAME)};

any_function library_own[FUNCTION_COUNT], library_next[FUNCTION_COUNT];

enum mpi_function function_named(const char *name) {
    if (!has_prefix(name, "MPI_"))
        return FUNCTION_COUNT;

    int function = 0;
    while (function < FUNCTION_COUNT && strcmp(name, function_names[function]) != 0)
        function++;
    return function;
}
