/* Joins the files that Caliper writes for single ranks, as event-trace does, into whole runs. */
#pragma once

#include "journal/runs.h"

/* runs_visit, with the runs of such files last, in the order of their starts. It reads Caliper's
 * JSON too. */
void rank_files_visit(char *const *paths, size_t count, const struct run_visitor *visitor);
