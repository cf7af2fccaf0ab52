/* Turns one thread's records into OTF2 events. */
#pragma once

#include "modes/trace/plugin/location.h"
#include "modes/trace/plugin/records.h"

enum { RECENT_ID_BITS = 8 };

struct recent_id {
    const void *thing;
    uint32_t id;
};

/* Start from {.location.recording = ...}. */
struct encoder {
    struct location location;
    struct map ids; /* By the address of a name, a communicator or a set of counters. */
    struct recent_id recent_ids[1 << RECENT_ID_BITS]; /* Spares most look-ups in that. */
    ARRAY(uint32_t) open; /* The ids of the regions that were entered and not left. */
    OTF2_AttributeList *attributes;
    uint64_t bytes[4]; /* For the next Leave; see ATTRIBUTE_BYTES. */
    bool has_bytes;
    uint64_t flush_ns[2];             /* The last flush's start and end, until it is written. */
    uint64_t paused_ns, paused_ticks; /* When recording paused. The first is 0 while it records. */
};

/* Records, and readings of both clocks from before the first to after the last. */
struct batch {
    const struct record *first, *end;
    const struct clock_mark *marks;
    uint32_t mark_count;
    struct clock_mark now;
};

/* The location must be open. */
void encoder_write(struct encoder *encoder, const struct batch *batch);
/* Leaves the open regions, and closes the location. A pause that began at `ticks` is the end of the
 * trace, and is not shown. */
void encoder_close(struct encoder *encoder, uint64_t ticks, uint64_t ns);
