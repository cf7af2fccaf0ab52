/* Opening OTF2 archives so that the library neither communicates nor prints. */
#pragma once

#include <otf2/otf2.h>

enum { EVENT_CHUNK_BYTES = 256 << 10, DEFINITION_CHUNK_BYTES = 4 << 20 };

/* The ids of attributes and parameters are the same in every trace. */
enum attribute {
    ATTRIBUTE_CALLS,
    ATTRIBUTE_INSIDE,
    ATTRIBUTE_FAILED,
    ATTRIBUTE_NEIGHBORS,
    ATTRIBUTE_BYTES, /* Of one-sided calls out and in, then of files out and in. */
    ATTRIBUTE_PERSISTENT = ATTRIBUTE_BYTES + 4,
    ATTRIBUTE_COUNT
};

enum parameter { PARAMETER_ITERATION, PARAMETER_ITERATION_END };

enum archive_purpose {
    ARCHIVE_FOR_EVENTS,      /* Encodes one location's events, and opens no file. */
    ARCHIVE_FOR_DEFINITIONS, /* Writes locations' own definitions, in a folder that exists. */
    ARCHIVE_FOR_WHOLE_TRACE, /* Writes the files of the whole trace, in a new folder. */
};

/* NULL on failure. */
OTF2_Archive *otf2_open(const char *folder, enum archive_purpose purpose);
/* Whether OTF2 has met an error on this thread; its return codes do not show them all. The handle
 * that met it must never be closed. */
bool otf2_has_failed(void);
/* Where this thread has that answer, for a loop that asks often. */
const bool *otf2_failure_flag(void);
/* As otf2_has_failed, and forgets the error. */
bool otf2_take_failure(void);
