/* The wrappers of libgomp's functions that start a region. */
#pragma once

#include "base/compiler.h"
#include "modes/openmp/job/gomp_functions.h"

/* NULL for the other calls. */
extern INTERNAL void *const gomp_starters[GOMP_CALLS];
