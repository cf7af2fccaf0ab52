/* Gives the newest trace the name that was asked for.
 *
 * A trace is recorded in the first free folder of NAME, NAME.1 and so on. Once it is whole it
 * changes places with the one in NAME, unless that is still being written. */
#pragma once

#include "modes/trace/plugin/recording.h"

/* For rank 0: records which process writes the trace, so that a later one can tell if it died. */
void newest_mark_owner(const struct recording *recording);
void newest_forget_owner(const struct recording *recording);
/* For any rank that dies, since no other host could tell. Safe in a signal handler. */
void newest_mark_dead(const struct recording *recording);

/* For one rank, once the trace is whole. Says where the other trace is. */
void newest_take_name(struct recording *recording);
/* For each of the ranks that write apart, once it has written all its files. */
void newest_take_name_if_last(struct recording *recording);
