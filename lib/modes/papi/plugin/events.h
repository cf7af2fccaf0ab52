/* The events that this process counts, and each thread's counters for them. PAPI runs only one set
 * on a thread, so all channels share one list of events, which only grows. Every function but
 * counters_read needs the host's lock. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { EVENT_LIMIT = 64, EVENT_NAME_BYTES = 256 };
#define EVENT_NONE UINT32_MAX

struct event {
    char name[EVENT_NAME_BYTES];
    const struct source *source;
    uint64_t code;       /* The source's own. */
    uint32_t group;      /* A source reads its events of one group together. */
    bool is_multiplexed; /* It takes turns with other events on the hardware's counters. */
};

struct event_list {
    struct event items[EVENT_LIMIT];
    uint32_t count;
};

/* A way of counting. */
struct source {
    /* Tries the list's last event along with the others, and fills it in. The error gives the
     * reason and the remedy, but not the event's name. */
    bool (*admit)(struct event_list *list, struct error *error);
    /* Counts one group on this thread, from 0. `members` are its places in the list. */
    void *(*start)(const struct event_list *list, const uint8_t *members, uint32_t count);
    /* Gives the members' counts, and sets `*scaled` if they are estimates. Must leave the program's
     * floating-point flags alone. */
    bool (*read)(void *running, uint64_t *counts, bool *scaled);
    void (*stop)(void *running);
};

extern const struct source usage_source, raw_source, papi_source;

/* Whether usage_source has an event of that name. */
bool usage_knows(const char *name);
/* Whether the kernel counts hardware events for this user at all. */
bool raw_check_hardware(struct error *error);
/* Lets papi_source use PAPI although the program has it too. */
void papi_force(void);

/* An event's place in the list, adding it if need be, or EVENT_NONE. `raw_config` may be NULL. */
uint32_t events_find(const char *name, const uint64_t *raw_config, struct error *error);
uint32_t events_count(void);
/* Drops the events past `count`, which no thread may have started. */
void events_truncate(uint32_t count);
/* Whether any counts are, or will be, estimates; and whether any thread failed to count. */
bool events_scaled(void);
bool events_lost(void);

/* This thread's counters, for all events so far, or NULL. Each call needs a counters_release. */
struct counters *counters_acquire(void);
void counters_release(struct counters *counters);
/* The count of each event in the list. None ever falls. */
const uint64_t *counters_read(struct counters *counters);
