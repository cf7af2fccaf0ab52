/* Gives the newest trace the name that was asked for.
 *
 * A trace is recorded in the first free folder of NAME, NAME.1 and so on. Once it is whole it
 * changes places with the one in NAME, unless that is still being written. These are for rank 0. */
#pragma once

#include "modes/trace/plugin/recording.h"

/* Leaves word of which process writes the trace, so that a later one can tell if it has died. */
void newest_mark_owner(const struct recording *recording);
void newest_forget_owner(const struct recording *recording);
/* Says where the other trace is. Nothing moves unless `is_whole`: other ranks may still write. */
void newest_take_name(struct recording *recording, bool is_whole);
