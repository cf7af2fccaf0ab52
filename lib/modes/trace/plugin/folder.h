/* The trace's folder. Nothing that was there before is replaced. These need the lock. */
#pragma once

#include "modes/trace/plugin/recording.h"

#define ARCHIVE_NAME "traces"

enum { ANY_NUMBER = -1 };

/* Takes the folder that was asked for, or where that holds a trace, the first of NAME.1, NAME.2...
 * that does not; or the one of that `number`, which rank 0 has taken. With `first`, no other rank
 * can have got there yet. Returns the number, or -1 and sets the recording's trouble. */
int folder_take(struct recording *recording, int number, bool first);
/* For a rank that works alone; it tries once. */
bool folder_take_alone(struct recording *recording);
/* Adds the path of a location's file. */
void folder_add_path(struct text *path, const char *folder, uint64_t location, const char *suffix);
/* Removes this rank's files, and the folder if that leaves it empty and we made it. */
void folder_give_up(struct recording *recording);
