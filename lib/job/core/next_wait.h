/* Finds the call site at which the lead thread can next wait for other ranks, after a sample.
 *
 * The fast wrappers hold no code for this. A sample closes the thread's fast path, and the general
 * wrapper opens it again at the call that was looked for. Calls that return at once, such as
 * MPI_Irecv, are passed over. A blocking send may or may not wait, so the first one is noted and
 * the search goes on. The call after a wait is looked at too, since it shows how long that took. */
#pragma once

#include "job/core/thread.h"

enum next_wait_kind {
    NEXT_WAIT_FOUND,
    NEXT_WAIT_SEND, /* The search goes on. */
    /* One of these follows each site that was found. A rank that came late waits less than usual.
     */
    NEXT_WAIT_CAME_LATE,
    NEXT_WAIT_CAME_EARLY,
};

struct next_wait {
    uint64_t site_key; /* 0 if the search ended without a site. */
    enum next_wait_kind kind;
    uint32_t earlier_calls; /* At the site, with the last two kinds. */
};

/* Searches are made only once call sites are being recorded. */
void next_wait_enable(void);
bool next_wait_is_enabled(void);

/* Starts a search, and returns the number that its first result will have. Safe in a signal
 * handler, and from another thread. */
uint32_t next_wait_search(struct ranktap_thread *lead);
/* How many results there have been. Numbers wrap around. */
uint32_t next_wait_count(void);
/* For a number below that count. Only the latest are kept, and older ones have no site. */
struct next_wait next_wait_result(uint32_t number);

/* For each call that the general wrapper has entered by its site. Preserves errno. */
void next_wait_notice_call(struct ranktap_thread *thread, unsigned function,
                           const struct journal_node *call);
