/* Where a call goes after us, if another PMPI tool is there: to whatever it would have reached
 * without ranktap. That depends on how it came to us.
 *
 * Wrappers know only library_next. Where a function's routes end in different places, that leads
 * to a switch, and the calls that we redirect enter by a detour that sets it. */
#pragma once

#include "job/mpi/entry.h"
#include "job/mpi/objects.h"

#include <stdbool.h>

enum route {
    ROUTE_EXPORT,  /* It called our MPI_X, and goes on to the next MPI_X. */
    ROUTE_BINDING, /* A Fortran binding or a tool called PMPI_X. It goes on to the first PMPI_X. */
    ROUTE_AHEAD,   /* It called the MPI_X of a tool ahead of us, and goes on to that. */
    ROUTE_COUNT,
};

/* Those of ROUTE_AHEAD are NULL where no such tool can be overtaken. */
extern INTERNAL any_function route_ends[ROUTE_COUNT][FUNCTION_COUNT];
extern INTERNAL const any_function entry_binding_detours[FUNCTION_COUNT],
    entry_ahead_detours[FUNCTION_COUNT], entry_switches[FUNCTION_COUNT];

/* Where MPI itself comes before us, its MPI_X that the loader gives to callers; else NULL. That is
 * so if only a shared library links us, or if dlopen has brought us in. */
extern INTERNAL any_function route_mpi_ahead[FUNCTION_COUNT];

/* Each holds a function plus one, or 0. */
struct route_thread {
    uint16_t detoured; /* It is between its detour and its switch, on `route`. */
    uint16_t handed;   /* It was handed to a tool, which may pass it on to our MPI_X. */
    uint8_t route;
};

extern INTERNAL THREAD_LOCAL struct route_thread route_thread;

HOT_INLINE void route_enter(enum mpi_function function, enum route route) {
    route_thread.detoured = (uint16_t)(function + 1);
    route_thread.route = (uint8_t)route;
}

HOT_INLINE any_function route_switch(enum mpi_function function) {
    if (route_thread.detoured != function + 1)
        return route_ends[ROUTE_EXPORT][function];

    route_thread.detoured = 0;
    route_thread.handed = (uint16_t)(function + 1);
    return route_ends[route_thread.route][function];
}

/* Whether a tool lies ahead of our MPI_X, so that one call may come to us twice. */
bool route_may_repeat(enum mpi_function function);
/* For such a function: whether this is the second time, which must not count. */
bool route_is_repeating(enum mpi_function function);

/* Fills in the ends and library_next, from library_own and the tools. */
void routes_find(const struct objects *found);
/* Fills in the ends of ROUTE_AHEAD alone, while no MPI is loaded. */
void routes_find_ahead_early(void);

/* Where a call enters that is to be counted and go on by ROUTE_BINDING. */
any_function route_binding_entry(enum mpi_function function);

/* A function whose MPI_X and PMPI_X the executable both defines, so that its calls pass us by; or
 * NULL. */
const char *route_lost_function(void);
