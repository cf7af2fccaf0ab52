/* The CUDA contexts that were given work. Thread-safe. */
#pragma once

#include <cuda.h>
#include <stdbool.h>

void contexts_add(CUcontext context);
void contexts_remove(CUcontext context);
/* For a stream that is captured into a graph. A wait for its context would make that fail. */
void contexts_begin_capture(void);
void contexts_end_capture(void);
/* Waits a few seconds at most for each to finish its work, which CUPTI's flush does not do. During
 * a capture it does nothing, and returns false. */
bool contexts_synchronize(void);
