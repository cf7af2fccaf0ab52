/* Connects the entries to the program's MPI, at its first MPI call and whenever a channel opens. */
#pragma once

#include "job/mpi/entry.h"

/* Returns the function's target, having filled entry_targets if this is the first call. */
any_function entry_choose_target(enum mpi_function function);

/* As struct backend's `target_named`. */
any_function binding_target_named(const char *name);

struct ranktap_channel;

/* As job_ops.notice_channel. */
void binding_notice_channel(const struct ranktap_channel *opened);
