#include "ga/wrap/pending.h"

#include "base/hash.h"

#include <sched.h>

/* GA itself lets at most 256 be in flight. */
enum { SLOT_BITS = 10, WINDOW = 16 };

static struct pending {
    Integer handle;
    uint64_t serial; /* 0 if the slot is free. */
    struct ga_name array;
} slots[(1 << SLOT_BITS) + WINDOW];

static uint64_t last_serial;
static bool busy;

/* Half the cost of a mutex, and held for a few instructions. */
static struct pending *lock_window(Integer handle) {
    while (__atomic_test_and_set(&busy, __ATOMIC_ACQUIRE))
        sched_yield();
    return &slots[(uint64_t)handle * HASH_MULTIPLIER >> (64 - SLOT_BITS)];
}

static void unlock(void) { __atomic_clear(&busy, __ATOMIC_RELEASE); }

void pending_add(Integer handle, const struct ga_name *array) {
    struct pending *window = lock_window(handle), *chosen = window;
    for (int i = 0; i < WINDOW && chosen->serial; i++) {
        if (window[i].handle == handle) {
            chosen = &window[i];
            break;
        }
        chosen = window[i].serial < chosen->serial ? &window[i] : chosen;
    }
    *chosen = (struct pending){handle, ++last_serial, *array};
    unlock();
}

bool pending_find(Integer handle, struct ga_name *array, bool finished) {
    struct pending *window = lock_window(handle), *found = NULL;
    for (int i = 0; i < WINDOW && !found; i++)
        found = window[i].serial && window[i].handle == handle ? &window[i] : NULL;
    if (found) {
        *array = found->array;
        found->serial = finished ? 0 : found->serial;
    }
    unlock();
    return found != NULL;
}
