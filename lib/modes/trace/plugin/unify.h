/* The end of a trace: merges all ranks' definitions, and writes them. The recording's own must be
 * complete, and no longer change. These return false if the trace cannot be read. */
#pragma once

#include "modes/trace/plugin/recording.h"

/* Collective. */
bool unify_together(struct recording *recording, const struct tracer_participants *participants);
/* For ranks that cannot talk: each leaves a file, and the last one merges those. */
bool unify_apart(struct recording *recording);
