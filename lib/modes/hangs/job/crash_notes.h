/* Notes in the journal how the process ends, and how much memory it has until then. */
#pragma once

#include <ranktap/mode.h>

/* These are for the hooks of the same names. */
void crash_notes_open(const struct ranktap_host *host);
void crash_notes_thread_created(bool belongs_to_mpi);
uint64_t crash_notes_tick(void);
void crash_notes_flush(struct ranktap_channel *channel);

/* `number` is a signal's, or STOPPED_BY_TIMEOUT. Safe in a signal handler. */
void crash_notes_asked_to_stop(int number);
