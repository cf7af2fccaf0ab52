/* Keeps a run that dies from being lost. These need the runtime's lock, except where noted. */
#pragma once

#include "job/core/channel.h"

/* Works out where journals would be copied, and catches fatal signals while there is such a place.
 * Call again when channels or globals change. */
void rescue_prepare(void);
/* Records how the process is ending, and copies its node's journals beside the outputs. Only the
 * first ending counts; JOURNAL_RUNNING only copies. Of an abort or an exit, one rank tells the
 * user; otherwise this is safe in a signal handler. Needs no lock. */
void rescue_now(enum journal_state ending);
/* The same with no message, and so always safe in a signal handler. */
void rescue_silently(enum journal_state ending);
/* The first folder that journals are copied to, or NULL. */
const char *rescue_folder(void);

/* While MPI runs, a thread marks the journal four times a second, so that a report can say how
 * long a killed rank had been waiting. */
void rescue_start_heartbeat(void);
void rescue_stop_heartbeat(void);
/* Has the heartbeat store the time there whenever it goes on after a long pause. */
void rescue_note_waking_in(uint64_t *wall_ns);

/* Checks that the output can be written, and writes a marker file beside it, so that an earlier
 * run's output is not mistaken for this one's. Also moves dead runs' journals off the node. */
void rescue_mark_start(struct ranktap_channel *channel);
void rescue_remove_marker(struct ranktap_channel *channel);
/* Once the output is written: removes the copies of all ranks' journals, or of this rank's. */
void rescue_remove_copies(const struct ranktap_channel *channel, bool all_ranks);
/* For a channel with nothing to recover: removes its marker, and any copies by cali_flush. */
void rescue_clean_up(struct ranktap_channel *channel);
/* Stops catching fatal signals. For a forked child. */
void rescue_forget(void);

/* Adds the pattern with its %names% filled in, and returns whether all are known by now. */
bool rescue_expand(struct text *path, const struct ranktap_channel *channel,
                   const struct text *pattern);
