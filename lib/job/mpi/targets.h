/* Decides where each MPI call goes: straight on, or through the quickest wrapper that does all
 * that the channels ask for. The result is entry_targets. */
#pragma once

#include "base/filter.h"
#include "job/mpi/library.h"

/* These three need the runtime's lock. */

/* Has all functions recorded from the next filling on; the trivial ones only if `included`. */
void targets_record_calls(const struct filter *included);
any_function targets_choose(enum library_state state, enum mpi_function function);
void targets_fill(enum library_state state);

/* The target of a function that no library defines. It says so, and returns an error. */
int targets_lack_function(void);

/* The target of a function whose entry must first look at each call (route_may_repeat), or NULL. */
any_function targets_guarded(enum mpi_function function);

/* The program can now outlive a failed operation, so posts must be remembered: see posts.h. */
void targets_expect_failures(void);

/* The program has an error handler of its own, under an MPI that needs refusals.h. */
void targets_expect_hidden_refusals(void);
