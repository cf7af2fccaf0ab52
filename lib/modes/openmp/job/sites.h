/* The places in the program that start regions and tasks. Each is looked into once. These take no
 * lock of ranktap's, and preserve errno. */
#pragma once

#include "base/compiler.h"
#include "base/hash.h"
#include "modes/openmp/job/gomp_functions.h"

#include <stdbool.h>
#include <stdint.h>

enum { SITE_BUCKET_BITS = 12 };

/* Never freed. Only `unloads`, `starter` and `timed_task` change. */
struct site {
    const void *address; /* The body's; for OMPT, where the call returns to. */
    enum gomp_call call;
    bool is_permanent;          /* No other code can ever be loaded there. */
    unsigned long long unloads; /* Otherwise, the loader's count when it was last checked. */
    struct site *next;

    uint64_t code;     /* What names it, or 0. */
    uint32_t number;   /* Sites are counted from 0. */
    uintptr_t starter; /* Where the first call that was timed returned to, or 0. */

    /* For libgomp's calls. */
    void *function; /* What the call would have reached. */
    int (*thread_number)(void), (*team_size)(void), (*active_level)(void);
    gomp_body *timed_task; /* Runs the body as work; NULL until a team runs it as a task. */
};

extern INTERNAL struct site *site_buckets[1 << SITE_BUCKET_BITS];

HOT_INLINE struct site **site_bucket(const void *address) {
    return &site_buckets[(uintptr_t)address * HASH_MULTIPLIER >> (64 - SITE_BUCKET_BITS)];
}

/* If memory runs out, the result has no `code`, and holds until the thread's next call. */
const struct site *site_find_slowly(const void *address, enum gomp_call call);

HOT_INLINE const struct site *site_find(const void *address, enum gomp_call call) {
    const struct site *site = ACQUIRE(*site_bucket(address));
    if (LIKELY(site && site->address == address && site->call == call && site->is_permanent))
        return site;
    return site_find_slowly(address, call);
}

/* Sets the starter of a CALL_FORK. `return_address` is what OMPT gave: see tail_calls.h. */
void site_note_fork(const struct site *site, const void *return_address);
