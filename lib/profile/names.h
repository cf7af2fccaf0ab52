/* The names of a run's files. */
#pragma once

#include "profile/profile.h"

#define NAME_RANK "%mpi.rank%"
/* OUTPUT.journals/ holds word that the run began, and the journals of one that died. */
#define NAME_JOURNALS ".journals"
#define NAME_STARTED "started"
/* In the folder of a trace. */
#define NAME_TRACE_PROFILE "profile.cali"
#define NAME_PART ".rank-"
/* The metadata that tells apart the configs of one string that write the same file. */
#define NAME_TURN "ranktap.output.turn"

/* The value of NAME_TURN, or 0. */
uint32_t name_turn(const struct profile *profile);

/* Replaces %name% and %[WIDTH]name% by the profile's globals, %mpi.rank% by `rank` (nothing for
 * PROFILE_NONE), and %% by %. Other names lose their percent signs, unless `keep_unknown`.
 * Returns whether all were known. */
bool name_expand(struct text *name, const char *pattern, const struct profile *profile,
                 uint32_t rank, bool keep_unknown);
/* Adds text to a pattern so that it stands for itself: each % is doubled. */
void name_add_literal(struct text *pattern, const char *text);
/* Calls `visit` with each %name% that metadata must fill. */
void name_visit_keys(const char *pattern, void (*visit)(const char *key, void *context),
                     void *context);
/* One rank's file: run.cali becomes run.rank-3.cali. */
void name_add_part(struct text *name, const char *output, const char *rank);
/* The reverse. Returns false if `path` is not such a name. */
bool name_add_whole(struct text *name, const char *path);
