/* Another PMPI tool, in the shapes that real ones have. It prints each call that it sees.
 *
 *   -DPLAIN      defines MPI_X
 *   -DPROFILING  defines PMPI_X, so that it also sees the Fortran bindings that call that
 *   -DFORTRAN    defines mpi_x_, which calls pmpi_x_
 *   -DCHAINING   goes on to the next MPI_X, and not to PMPI_X
 *   -DFUNCTIONS  names a file that lists the functions to wrap, each as X(name)
 *
 * Arguments pass as machine words, so it needs no mpi.h and links no MPI. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

#define PARAMETERS                                                                       \
    (intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g, \
     intptr_t h, intptr_t i, intptr_t j, intptr_t k, intptr_t l, intptr_t m)

typedef intptr_t function PARAMETERS;

static function *see(const char *name, const char *next) {
    printf("tool saw %s\n", name);
    fflush(stdout);
    return (function *)dlsym(RTLD_NEXT, next);
}

#define WRAP(name, next) \
    function name;       \
    intptr_t name PARAMETERS { return see(#name, #next)(a, b, c, d, e, f, g, h, i, j, k, l, m); }

#if defined(PLAIN) && defined(CHAINING)
#define WRAP_PLAIN(name) WRAP(MPI_##name, MPI_##name)
#elif defined(PLAIN)
#define WRAP_PLAIN(name) WRAP(MPI_##name, PMPI_##name)
#else
#define WRAP_PLAIN(name)
#endif

#ifdef PROFILING
#define WRAP_PROFILING(name) WRAP(PMPI_##name, PMPI_##name)
#else
#define WRAP_PROFILING(name)
#endif

#define X(name) WRAP_PLAIN(name) WRAP_PROFILING(name)
#ifdef FUNCTIONS
#include FUNCTIONS
#else
X(Init)
X(Send)
X(Barrier)
X(Comm_rank)
X(Comm_group)
X(Finalize)
#endif

#ifdef FORTRAN
WRAP(mpi_init_, pmpi_init_)
WRAP(mpi_send_, pmpi_send_)
WRAP(mpi_barrier_, pmpi_barrier_)
#endif
