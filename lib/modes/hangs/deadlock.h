/* The verdict deadlock. */
#pragma once

#include "modes/hangs/wait_graph.h"

/* Whether some rank can never go on, apart from those that have only to end. */
bool deadlock_exists(const struct wait_graph *graph);
/* Whether all of those wait in collectives. A mismatch of collectives then says it all. */
bool deadlock_is_in_collectives(const struct wait_graph *graph);
/* Tells the histories on which communicators a collective is a part of the deadlock. */
void deadlock_mark_communicators(const struct wait_graph *graph);
/* There must be one. */
void deadlock_add_verdict(struct profile *profile, struct wait_graph *graph);
