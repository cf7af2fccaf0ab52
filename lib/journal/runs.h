/* Turns the names that a user gives into runs: finished profiles, one-rank files merged, or the
 * journals of a run that died or is still going. */
#pragma once

#include "journal/run.h"

/* Each path is a profile, an output that was never written, a journal, or a folder of those.
 * Runs are visited one at a time, in the order given; a folder's in version order of their names.
 */
void runs_visit(char *const *paths, size_t count, const struct run_visitor *visitor);
