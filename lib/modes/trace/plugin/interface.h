/* The interface between the library and trace.so, which writes OTF2. Both are of one release. */
#pragma once

#include "base/error.h"
#include "job/core/tracer.h"
#include "profile/names.h"

struct tracer_settings {
    uint64_t buffer_bytes; /* For each thread. */
    uint64_t limit_bytes;  /* For the rank. */
    /* Called with the bytes that the tracer wrote on this thread: they are not the program's. */
    void (*wrote)(uint64_t bytes);
    void (*say)(const char *line);
    bool overwrites;
};

struct recording;

struct tracer {
    const char *version;

    /* These are not thread-safe. NULL `participants` stand for a rank that works alone; otherwise
     * they are collective, and exchange the same messages whatever fails. `warning` is for the
     * user. */
    struct recording *(*open)(const struct tracer_settings *settings);
    /* Gives the folder and the rank; nothing can be written before. Once something has been
     * written, the folder no longer changes. */
    void (*place)(struct recording *, const char *folder, uint32_t rank, uint32_t size);
    /* Takes the folder and compares the clocks. */
    bool (*begin)(struct recording *, const struct tracer_participants *participants,
                  struct error *warning);
    /* Makes this stream the rank's first location, unless the folder is already taken. */
    void (*lead)(struct stream *);
    /* Completes the archive, as of `ticks`. Returns its folder, or NULL if there is none. */
    const char *(*finish)(struct recording *, const struct tracer_participants *participants,
                          uint64_t ticks, struct error *warning);
    /* Call once the rank's profile is in that folder too. It may follow `close`. */
    void (*conclude)(struct recording *);
    /* About how much memory the recording takes, and will take to finish. */
    uint64_t (*held_bytes)(struct recording *);
    /* Removes what an unfinished recording wrote. Streams may outlive this. */
    void (*close)(struct recording *);
    /* Leaves word that the trace will never be finished. Safe in a signal handler. */
    void (*abandon)(const struct recording *);

    /* For a stream's own thread. They preserve errno, and use no floating point. */
    struct stream *(*attach)(struct recording *);
    void (*detach)(struct stream *);
    void (*iteration)(struct stream *, int64_t number, bool begins);
    struct tracer_events events;

    /* As mode.h describes them. */
    void (*take_device_work)(void *recording, const struct ranktap_device_work *);
    void (*take_sample)(void *recording, const struct ranktap_sample *);
    /* Before `finish`. */
    void (*name_stacks)(struct recording *, const char *(*name_code)(uint64_t code));
};
