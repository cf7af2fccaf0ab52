/* One thread's buffer of events. Adding to it takes no lock; tracer.h says who calls what. */
#pragma once

#include "modes/trace/plugin/recording.h"

struct stream *stream_attach(struct recording *recording);
void stream_detach(struct stream *stream);
void stream_lead(struct stream *stream);

void stream_set_recording(struct stream *stream, bool recording, uint64_t ticks);
void stream_enter(struct stream *stream, const char *name, unsigned kind, uint64_t ticks);
void stream_leave(struct stream *stream, uint64_t ticks);
void stream_iteration(struct stream *stream, int64_t number, bool begins);
void stream_operation(struct stream *stream, const struct tracer_operation *operation);
void stream_reading(struct stream *stream, const struct tracer_counters *counters,
                    const uint64_t *values);

/* These take the locks, and may run while other threads record. */

/* Opens the rank's first location, so that a full disk shows at once. Returns whether it has room.
 */
bool streams_open_lead(struct recording *recording);
/* Writes out what the streams hold, unless that is to be discarded, and closes their locations. */
void streams_end(struct recording *recording, uint64_t ticks, bool discard);
