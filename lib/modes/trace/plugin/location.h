/* One file of events. OTF2 encodes them in a chunk that we lend it, and we write the chunk, since
 * OTF2 would go on using a descriptor that the program has closed. Room on the disk is reserved a
 * chunk ahead, so that a location that gets no more still has enough to end properly. */
#pragma once

#include "base/kept_file.h"
#include "modes/trace/plugin/otf2.h"
#include "modes/trace/plugin/recording.h"

/* Start from {.recording = ...}. One thread at a time uses it. */
struct location {
    struct recording *recording;
    uint64_t id;
    struct defined_location facts;
    OTF2_Archive *archive;
    OTF2_EvtWriter *writer; /* NULL unless it is open. */
    bool full;              /* It takes no more events, except those that end it. */
    bool broken;            /* A write failed although its room was reserved, or OTF2 failed. */

    struct kept_file file;
    char *chunk;
    bool chunk_in_use;
    uint64_t chunk_bytes, reserved_bytes, file_bytes;
    uint64_t unreported_bytes; /* Written since the host was last told. */
};

/* Returns false while the rank is not known, and may then be called again. Otherwise it tries once
 * to open the file. A thread's location has a `stream` in place of a name. Takes the recording's
 * lock. */
bool location_open(struct location *location, uint8_t type, const char *name,
                   const struct stream *stream);
/* Closes the file, and adds the location to the definitions. Takes the lock. */
void location_close(struct location *location);
/* After writing: notices failures, and tells the host what went to the disk. */
void location_check(struct location *location);
/* Takes no more events, and gives the reason why the trace ends early. */
void location_stop(struct location *location, const char *reason);

/* The time to give an event: OTF2 refuses one that is earlier than the last. */
static inline uint64_t location_time(struct location *location, uint64_t ns) {
    if (!location->facts.first_ns)
        location->facts.first_ns = ns;
    if (ns > location->facts.last_ns)
        location->facts.last_ns = ns;
    return location->facts.last_ns;
}
