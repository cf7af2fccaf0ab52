/* The verdict stuck_rank, and what can be said of a wait that allows no verdict. */
#pragma once

#include "modes/hangs/wait_graph.h"

/* Returns whether it has added the verdict. */
bool stuck_judge(struct profile *profile, struct wait_graph *graph);
/* Adds a note if some rank has waited for a while. */
void stuck_add_note(struct profile *profile, struct wait_graph *graph);
