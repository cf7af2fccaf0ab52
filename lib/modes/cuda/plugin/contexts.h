/* The CUDA contexts that were given work. Thread-safe. */
#pragma once

#include <cuda.h>

void contexts_add(CUcontext context);
void contexts_remove(CUcontext context);
/* Waits a few seconds at most for each to finish its work, which CUPTI's flush does not do. */
void contexts_synchronize(void);
