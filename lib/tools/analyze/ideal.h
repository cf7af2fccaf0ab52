/* How long the run would take on a network where transfers take no time. */
#pragma once

#include "tools/analyze/trace.h"

enum { IDEAL_EAGER_LIMIT = 65536 };

/* Whether a send lasts until its receive is posted: it is synchronous or larger than the limit,
 * and the trace does not show it finishing sooner. */
bool ideal_send_waits(const struct trace *trace, const struct trace_operation *send,
                      uint64_t eager_limit_bytes);

/* To set against end_ns - begin_ns. Each rank starts when it really did. Computation and file
 * calls keep their length; other calls take no time but what they wait for other ranks' posts.
 * False when memory runs out. */
bool ideal_time(const struct trace *trace, uint64_t *ideal_ns) MUST_CHECK;
