/* The wrappers of libgomp's barriers and other waits. A call does not show which copy of libgomp it
 * is for, so each copy has wrappers of its own. */
#pragma once

#include "modes/openmp/job/gomp_functions.h"

/* A wrapper for one of GOMP_WAITS that goes on to `function`, or NULL if there are too many copies.
 * Not thread-safe. */
void *gomp_wait_wrapper(enum gomp_call call, void *function);
