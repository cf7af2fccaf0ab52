/* Sees the program's calls that enter another PMPI tool by a way that does not lead through us:
 * a tool inside the executable, and a tool's own Fortran wrappers.
 *
 * Such a wrapper ends in a call of PMPI_X, so the tool's import of that is pointed at us. But the
 * tool also calls PMPI_X for its own purposes, and for calls that we have counted already. The
 * stack tells them apart: the program's call is the one made inside such a wrapper of X. */
#pragma once

#include "job/mpi/entry.h"

#include <link.h>

/* Where those imports lead. Each jumps to what tool_calls_choose_target returns. */
extern INTERNAL const any_function entry_tool_detours[FUNCTION_COUNT];

/* Redirects the object's imports, if it is such a tool. For use inside dl_iterate_phdr, whose lock
 * keeps other callers out. */
void tool_calls_redirect(const struct dl_phdr_info *object);

/* The detour returns to `caller`, whose frame begins at `stack`. Preserves errno. */
any_function tool_calls_choose_target(enum mpi_function function, const void *caller,
                                      const void *stack);
