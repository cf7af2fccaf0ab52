/* Pairs requests with their completions, sends with receives, and the parts of collectives. */
#pragma once

#include "tools/analyze/loader.h"

bool matching_begin(struct loader *loader);
/* For the rank just read. `threaded`: several of its threads call MPI. */
void matching_add_rank(struct loader *loader, uint32_t first_operation, bool threaded);
/* Counts what is left over, and gathers each collective's parts. */
void matching_finish(struct loader *loader);
void matching_free(struct loader *loader);
