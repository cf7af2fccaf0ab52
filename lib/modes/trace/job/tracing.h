/* The `trace` config: passes what threads record to trace.so. A process writes one trace at a time.
 * Traced threads leave the fast paths, so a run without a trace pays nothing for this. */
#pragma once

#include "job/core/channel.h"
#include "modes/trace/tracer.h"

/* Set before any thread has a stream. */
extern INTERNAL const struct tracer *tracing_plugin;
/* For channels whose output is a trace. */
extern INTERNAL const struct ranktap_mode tracing_mode;

/* These need the runtime's lock, held once. */

/* After a channel's output, or the rank, has changed. */
void tracing_place(const struct ranktap_channel *channel);
/* As MPI_Init ends. Collective if the ranks have `met`. */
void tracing_begin(bool met);
/* Completes the trace; collective if `together`. Returns whether the channel's output now names a
 * file for the profile. Troubles go in `profile`, which may be NULL. */
bool tracing_finish(struct ranktap_channel *channel, bool together, struct profile *profile);
/* Follows tracing_finish, once the profile is written. */
void tracing_conclude(void);
void tracing_end(const struct ranktap_channel *channel);
/* Once a thread has caught up with the channels: starts or pauses its stream. */
void tracing_catch_up(struct ranktap_thread *thread);
/* Adds to the counters of the mode that is being opened. */
void tracing_name_counter(struct mode_instance *instance, const char *name, const char *unit);

/* For a thread that has a stream. */
void tracing_enter(struct ranktap_thread *thread, const struct journal_node *node, uint64_t ticks);
void tracing_leave(struct ranktap_thread *thread, uint64_t ticks);
