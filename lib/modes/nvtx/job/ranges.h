/* Turns NVTX's ranges into regions. Each program or library that uses NVTX has a copy of its own,
 * with a table of functions that its tool fills in. */
#pragma once

#include "job/core/phases.h"

extern INTERNAL struct phase_source nvtx_source;
/* This thread's NVTX has just been told to load this library. */
extern INTERNAL THREAD_LOCAL bool nvtx_was_offered;

typedef const void *nvtx_export_table(uint32_t id);

bool nvtx_fill_tables(nvtx_export_table *export_table);
