/* For programs that set up Caliper's MPI support by hand. ranktap needs no such step. */
#ifndef RANKTAP_CALI_MPI_H
#define RANKTAP_CALI_MPI_H

#include "cali.h"

#ifdef __cplusplus
extern "C++" {
#include <mpi.h>
}
extern "C" {
#else
#include <mpi.h>
#endif

/* The same as cali_init. */
__attribute__((visibility("default"))) void cali_mpi_init(void);

#ifdef __cplusplus
}
#endif

#endif
